#include "recon/geometry/field_of_view.hpp"

#include <functional>
#include <limits>

namespace recon {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Line {
  double constant;
  double slope;

  [[nodiscard]] double at(double x) const { return constant + slope * x; }
};

/// Returns whether `middle` is nowhere the lowest of three lines with falling slopes.
bool hidden(const Line& steep, const Line& middle, const Line& flat) {
  return (flat.constant - steep.constant) * (steep.slope - middle.slope) <=
         (middle.constant - steep.constant) * (steep.slope - flat.slope);
}

}  // namespace

std::array<HalfSpace, 4> view_pyramid(const Geometry& geometry, const View& view) {
  const auto corners = geometry.outline(view);
  std::array<HalfSpace, 4> sides;
  for (std::size_t n = 0; n < 4; ++n) {
    Vec3 normal = unit(cross(corners[n] - view.source, corners[(n + 1) % 4] - corners[n]));
    if (dot(normal, view.center - view.source) < 0) normal = -normal;
    // A source that is far away would cost digits.
    sides[n] = {normal, -dot(normal, geometry.beam == Beam::parallel ? corners[n] : view.source)};
  }
  return sides;
}

FieldOfView::FieldOfView(const Geometry& geometry, const OpenEdges& open_edges) {
  for (Index n = 0; n < geometry.view_count(); ++n) {
    const auto pyramid = view_pyramid(geometry, geometry.views[n]);
    for (const Edge edge : {Edge::top, Edge::right, Edge::bottom, Edge::left}) {
      if (open_edges.empty() || edge != open_edges[n])
        sides_.push_back(pyramid[static_cast<std::size_t>(edge)]);
    }
  }
}

FieldOfView::FieldOfView(const Orbit& orbit, double radius_mm) {
  constexpr int kSides = 180;
  for (int side = 0; side < kSides; ++side) {
    const Vec3 inwards = rotated(volume_axes(orbit, 0)[0], orbit.axis, 2 * kPi * side / kSides);
    sides_.push_back({inwards, radius_mm - dot(inwards, orbit.center)});
  }
}

FieldOfView::FieldOfView(const Orbit& orbit, const Cylinder& cylinder)
    : FieldOfView(orbit, cylinder.radius_mm) {
  for (const Vec3 inwards : {orbit.axis, -orbit.axis})
    sides_.push_back({inwards, cylinder.height_mm / 2 - dot(inwards, cylinder.center)});
}

std::optional<FieldOfView::Cylinder> FieldOfView::extent(const Orbit& orbit) const {
  double bottom = -kInfinity;
  double top = kInfinity;
  for (const HalfSpace& side : sides_) {
    const double rise = dot(side.normal, orbit.axis);
    if (rise > 0) bottom = std::max(bottom, -side.depth(orbit.center) / rise);
    if (rise < 0) top = std::min(top, -side.depth(orbit.center) / rise);
  }
  if (!(bottom < top) || !std::isfinite(top - bottom)) return std::nullopt;

  Cylinder cylinder{orbit.center + (bottom + top) / 2 * orbit.axis, kInfinity, top - bottom};
  for (const HalfSpace& side : sides_) {
    const double sideways = norm(flattened(side.normal, orbit.axis));
    const bool is_wall = sideways > std::abs(dot(side.normal, orbit.axis));
    if (is_wall) cylinder.radius_mm = std::min(cylinder.radius_mm, side.depth(cylinder.center) / sideways);
  }
  if (!(cylinder.radius_mm > 0) || !std::isfinite(cylinder.radius_mm)) return std::nullopt;
  return cylinder;
}

VolumeMask::VolumeMask(const VolumeGrid& grid, const FieldOfView& field) : size_(grid.size) {
  for (const HalfSpace& side : field.sides()) {
    const double per_i = dot(side.normal, grid.step(0));
    // A side that runs along x is leaned imperceptibly, so that it too is a limit on i.
    const double scale = 1 / std::max(std::abs(per_i), 1e-9 * grid.voxel_mm[0]);
    (per_i < 0 ? upper_ : lower_)
        .push_back({scale * side.depth(grid.origin()), scale * dot(side.normal, grid.step(1)),
                    scale * dot(side.normal, grid.step(2))});
  }
  std::ranges::sort(upper_, std::greater{}, &Limit::per_j);
  std::ranges::sort(lower_, std::greater{}, &Limit::per_j);
}

/// Returns the lowest of the limits at each j: their lower envelope, built as a convex hull.
std::vector<double> VolumeMask::tightest(const std::vector<Limit>& limits, Index k) const {
  std::vector<Line> hull;
  for (const Limit& limit : limits) {
    const Line line{limit.constant + limit.per_k * static_cast<double>(k), limit.per_j};
    if (!hull.empty() && hull.back().slope - line.slope < 1e-12) {
      if (hull.back().constant <= line.constant) continue;
      hull.pop_back();
    }
    while (hull.size() >= 2 && hidden(hull[hull.size() - 2], hull.back(), line)) hull.pop_back();
    hull.push_back(line);
  }
  std::vector<double> lowest(size_[1], kInfinity);
  std::size_t n = 0;
  for (Index j = 0; j < size_[1] && !hull.empty(); ++j) {
    const auto at = static_cast<double>(j);
    // Crossings are compared, not values: nearly equal lines tie within rounding at every j.
    while (n + 1 < hull.size() &&
           hull[n + 1].constant - hull[n].constant <= at * (hull[n].slope - hull[n + 1].slope)) {
      ++n;
    }
    lowest[j] = hull[n].at(at);
  }
  return lowest;
}

void VolumeMask::fill(Range slices, std::span<VoxelRun> runs) const {
  const auto width = static_cast<double>(size_[0]);
  auto run = runs.begin();
  for (Index k = slices.begin; k < slices.end; ++k) {
    const std::vector<double> last = tightest(upper_, k);
    const std::vector<double> minus_first = tightest(lower_, k);
    for (Index j = 0; j < size_[1]; ++j) {
      const double begin = std::clamp(std::ceil(-minus_first[j]), 0.0, width);
      const double end = std::clamp(std::floor(last[j]) + 1, begin, width);
      *run++ = {static_cast<std::int32_t>(begin), static_cast<std::int32_t>(end)};
    }
  }
}

bool VolumeMask::keeps_any_voxel() const {
  std::vector<VoxelRun> runs(size_[1]);
  for (Index n = 0; n < size_[2]; ++n) {
    const Index k = (n + size_[2] / 2) % size_[2];
    fill({k, k + 1}, runs);
    if (std::ranges::any_of(runs, [](VoxelRun run) { return run.end > run.begin; })) return true;
  }
  return false;
}

}  // namespace recon
