#include "app/core/measuring/marking.hpp"

namespace recon::app {
namespace {

constexpr int kCornersOfACircle = 72;

Vec3 around(int corner, Vec3 across, Vec3 up) {
  const double angle = 2 * kPi * corner / kCornersOfACircle;
  return math::cos(angle) * across + math::sin(angle) * up;
}

/// Keeps the part of a convex polygon that lies no farther than `reach` along `normal`.
std::vector<Vec3> clipped(const std::vector<Vec3>& corners, Vec3 normal, double reach) {
  std::vector<Vec3> kept;
  for (std::size_t n = 0; n < corners.size(); ++n) {
    const Vec3 from = corners[n];
    const Vec3 to = corners[(n + 1) % corners.size()];
    const double from_beyond = dot(from, normal) - reach;
    const double to_beyond = dot(to, normal) - reach;
    if (from_beyond <= 0) kept.push_back(from);
    if ((from_beyond <= 0) != (to_beyond <= 0))
      kept.push_back(from + from_beyond / (from_beyond - to_beyond) * (to - from));
  }
  return kept;
}

}  // namespace

Vec3 Marking::center() const {
  if (is_round()) return points[0];
  return kind == Kind::angle ? points[1] : 0.5 * (points[0] + points[1]);
}

MarkedRegion::MarkedRegion(const Marking& marking, const VolumeGrid& volume)
    : kind_(marking.kind), center_(marking.center()) {
  const Plane plane = kPlanes[marking.plane];
  const std::array axes = turned_grid(volume, marking.turn_deg).axes;
  axes_ = {axes[plane.across], axes[plane.up], axes[plane.normal]};
  const Vec3 reach = marking.points[1] - center_;
  for (int axis = 0; axis < 3; ++axis)
    half_mm_[axis] = marking.is_round() ? norm(reach) : std::abs(dot(reach, axes_[axis]));
  if (marking.has_depth()) half_mm_[2] = marking.depth_mm / 2;
}

bool MarkedRegion::contains(Vec3 point) const {
  const Vec3 offset = point - center_;
  if (kind_ == Marking::Kind::sphere) return dot(offset, offset) <= half_mm_[0] * half_mm_[0];
  // Of two voxels that lie on opposite faces, one counts.
  const auto is_between = [&](int axis) {
    return std::abs(dot(offset, axes_[axis]) + 1e-9 * half_mm_[axis]) < half_mm_[axis];
  };
  if (!is_between(2)) return false;
  if (kind_ == Marking::Kind::box) return is_between(0) && is_between(1);
  const Vec3 level = flattened(offset, axes_[2]);
  return dot(level, level) <= half_mm_[0] * half_mm_[0];
}

std::array<Range, 3> MarkedRegion::bounds_in(const VolumeGrid& grid) const {
  std::array<Range, 3> bounds;
  const std::array middle = indices_of(grid, center_);
  for (int axis = 0; axis < 3; ++axis) {
    double reach = 0;
    for (int own = 0; own < 3; ++own)
      reach += half_mm_[own] * std::abs(dot(axes_[own], grid.axes[axis])) / grid.voxel_mm[axis];
    const auto index = [&](double at) {
      return static_cast<Index>(std::clamp(at, 0.0, static_cast<double>(grid.size[axis])));
    };
    bounds[axis] = {index(middle[axis] - reach), index(middle[axis] + reach + 2)};
  }
  return bounds;
}

std::vector<Vec3> MarkedRegion::section(Vec3 point, Vec3 across, Vec3 up) const {
  const Vec3 normal = cross(across, up);
  const double away = dot(point - center_, normal);
  // A sphere's section is this circle, and any other is what its faces leave of a larger one.
  const bool is_sphere = kind_ == Marking::Kind::sphere;
  const double radius = is_sphere ? half_mm_[0] : 2 * std::ranges::max(half_mm_);
  if (std::abs(away) >= radius) return {};
  std::vector<Vec3> corners(kCornersOfACircle);
  for (int n = 0; n < kCornersOfACircle; ++n)
    corners[n] = center_ + away * normal + std::sqrt(radius * radius - away * away) * around(n, across, up);
  if (is_sphere) return corners;

  const auto clip = [&](Vec3 outwards, double half_mm) {
    corners = clipped(corners, outwards, dot(center_, outwards) + half_mm);
  };
  for (int axis = 0; axis < 3; ++axis) {
    for (const double side : {-1, 1}) clip(side * axes_[axis], half_mm_[axis]);
  }
  for (int n = 0; kind_ == Marking::Kind::circle && n < kCornersOfACircle; ++n)
    clip(around(n, axes_[0], axes_[1]), half_mm_[0]);
  return corners;
}

}  // namespace recon::app
