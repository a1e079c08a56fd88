#include "recon/projectors/matched/fan_detector.hpp"

#include "recon/core/error.hpp"
#include "recon/geometry/cylinder.hpp"

namespace recon {
namespace {

/// Returns the most voxels by which a corner's ray climbs along an axis, from one sample to the next.
double steepness_along(int axis, const std::array<Ray, 4>& corners, const VolumeGrid& grid) {
  double most = 0;
  for (const Ray& ray : corners) {
    const auto along = [&](int n) {
      return std::abs(dot(ray.direction, grid.axes[n % 3])) / grid.voxel_mm[n % 3];
    };
    most = std::max(most, along(axis) / std::max(along(axis + 1), along(axis + 2)));
  }
  return most;
}

int upright_axis(const std::array<Ray, 4>& corners, const VolumeGrid& grid) {
  const auto steepness = [&](int axis) { return steepness_along(axis, corners, grid); };
  return steepness(2) <= 1 ? 2 : std::ranges::min({2, 0, 1}, {}, steepness);
}

double middle_of(Index pixels) { return static_cast<double>(pixels - 1) / 2; }

/// Returns the matrix that takes coordinates in one basis to those in another.
std::array<Triple, 3> change_of_basis(const Basis& from, const Basis& to) {
  const Basis dual = dual_of(to);
  std::array<Triple, 3> matrix{};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column)
      matrix[row][column] = static_cast<float>(dot(dual[row], from[column]));
  }
  return matrix;
}

}  // namespace

Basis dual_of(const Basis& basis) {
  const auto& [a, b, c] = basis;
  const double scale = 1 / dot(cross(a, b), c);
  return {scale * cross(b, c), scale * cross(c, a), scale * cross(a, b)};
}

FanDetector::FanDetector(const Geometry& geometry, Index view, const VolumeGrid& grid)
    : axis(upright_axis(geometry.corner_rays(geometry.views[view]), grid)) {
  map.curved = geometry.is_curved();
  map.aligned = !map.curved && take_real_pixels(geometry, geometry.views[view], grid.axes[axis]);
  if (!map.aligned) cover(geometry, view, grid.axes[axis]);
  map_pixels(geometry, geometry.views[view]);
}

bool FanDetector::take_real_pixels(const Geometry& geometry, const View& view, Vec3 up) {
  constexpr double kHarmlessPixels = 1e-3;
  const auto take = [&](Vec3 aside, Vec3 along, ImageSize pixels) {
    // A single row may stand any way, but must not run along the axis itself.
    const double lean = norm(cross(unit(along), up));
    if (lean * static_cast<double>(pixels.rows - 1) > kHarmlessPixels || norm(cross(unit(aside), up)) < 0.5)
      return false;
    along = norm(along) * up;
    size = pixels;
    steps = {aside, along,
             view.center - view.source - middle_of(size.columns) * aside - middle_of(size.rows) * along};
    return true;
  };
  const auto [columns, rows] = geometry.size;
  return take(view.column_step, view.row_step, {columns, rows}) ||
         take(view.row_step, view.column_step, {rows, columns});
}

void FanDetector::cover(const Geometry& geometry, Index view, Vec3 up) {
  constexpr double kMargin = 3;
  constexpr double kLeastCosine = 0.1;
  constexpr int kPointsOnEdge = 8;
  const std::array middle{middle_of(geometry.size.columns), middle_of(geometry.size.rows)};
  const auto ray = [&](double right, double down) {
    return geometry.ray(geometry.views[view], middle[0] + right, middle[1] + down).direction;
  };
  const Vec3 central = ray(0, 0);
  const Vec3 ahead = unit(flattened(central, up));
  const std::array axes{cross(up, ahead), up};
  const auto place = [&](double right, double down) {
    const Vec3 own = ray(right, down);
    if (!(dot(unit(own), ahead) > kLeastCosine))
      throw InputError("the rays of view {} spread too widely for the projector. Use a smaller detector",
                       view);
    const Vec3 aside = dot(central, ahead) / dot(own, ahead) * own - central;
    return std::array{dot(aside, axes[0]), dot(aside, axes[1])};
  };
  const std::array right = place(1, 0);
  const std::array down = place(0, 1);
  const double area = std::abs(right[0] * down[1] - right[1] * down[0]);
  std::array<Index, 2> counts{};
  steps[2] = central;
  for (int n = 0; n < 2; ++n) {
    // In the middle, a step is as long as one real pixel, and the two detectors' pixels are in phase.
    const double pitch = area / math::hypot(right[1 - n], down[1 - n]);
    double least = 0;
    double most = 0;
    for (int point = -kPointsOnEdge; point <= kPointsOnEdge; ++point) {
      for (const double edge : {-middle[1], middle[1]}) {
        const double at = place(middle[0] * point / kPointsOnEdge, edge)[n] / pitch;
        least = std::min(least, at);
        most = std::max(most, at);
      }
    }
    const double first = std::floor(least + middle[n]) - middle[n] - kMargin;
    counts[n] = std::lround(most - first + kMargin) + 1;
    steps[n] = pitch * axes[n];
    steps[2] = steps[2] + first * steps[n];
  }
  size = {counts[0], counts[1]};
}

void FanDetector::map_pixels(const Geometry& geometry, const View& view) {
  const Vec3 first = geometry.pixel(view, 0, 0) - view.source;
  Basis rays{view.column_step, view.row_step, first};
  constexpr Basis kPlain{Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}};
  Basis places = kPlain;
  if (map.curved) {
    const Cylinder cylinder(view);
    for (int n = 0; n < 3; ++n) places[n] = {cylinder.angle_of(rays[n]), rays[n].z, kPlain[n].z};
    rays = {cylinder.radius_mm * cylinder.across, kPlain[2], cylinder.radius_mm * cylinder.beam};
  }
  std::copy_n(change_of_basis(places, kPlain).begin(), 2, map.to_place.begin());
  std::copy_n(change_of_basis(kPlain, places).begin(), 2, map.from_place.begin());
  map.to_upright = change_of_basis(rays, steps);
  map.from_upright = change_of_basis(steps, rays);
}

}  // namespace recon
