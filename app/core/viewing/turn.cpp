#include "app/core/viewing/turn.hpp"

namespace recon::app {
namespace {

/// Returns the turned axes in terms of the unturned ones.
std::array<Vec3, 3> axes_after(const TurnDeg& turn) {
  constexpr std::array kFixed = VolumeGrid{}.axes;
  std::array axes = kFixed;
  for (int about = 0; about < 3; ++about) {
    for (Vec3& axis : axes) axis = rotated(axis, kFixed[about], radians(turn[about]));
  }
  return axes;
}

}  // namespace

VolumeGrid turned_grid(const VolumeGrid& grid, const TurnDeg& turn) {
  if (turn == TurnDeg{}) return grid;
  VolumeGrid turned = grid;
  std::array<double, 3> extent_mm{};
  for (int axis = 0; const auto [x, y, z] : axes_after(turn)) {
    turned.axes[axis] = x * grid.axes[0] + y * grid.axes[1] + z * grid.axes[2];
    for (int own = 0; own < 3; ++own)
      extent_mm[axis] +=
          std::abs(dot(turned.axes[axis], grid.step(own))) * static_cast<double>(grid.size[own]);
    ++axis;
  }
  // Very oblong voxels must not make the slices huge.
  const double voxel_mm =
      std::max(std::ranges::min(grid.voxel_mm),
               std::ranges::max(extent_mm) / static_cast<double>(2 * std::ranges::max(grid.size)));
  turned.voxel_mm.fill(voxel_mm);
  for (int axis = 0; axis < 3; ++axis)
    turned.size[axis] = std::max<Index>(std::lround(extent_mm[axis] / voxel_mm), 1);
  return turned;
}

TurnDeg levelling(const TurnDeg& turn, Plane plane, double across, double up) {
  const double angle = std::remainder(math::atan2(up, across), kPi / 2);
  std::array axes = axes_after(turn);
  const Vec3 normal = cross(axes[plane.across], axes[plane.up]);
  for (Vec3& axis : axes) axis = rotated(axis, normal, angle);

  const auto tidy = [](double angle_rad) { return std::round(100 * degrees(angle_rad)) / 100 + 0.0; };
  const double level = math::hypot(axes[0].x, axes[0].y);
  const double about_y = tidy(math::atan2(-axes[0].z, level));
  // With x upright, a turn about z is one about x as well.
  if (level < 1e-9) return {0, about_y, tidy(math::atan2(-axes[1].x, axes[1].y))};
  return {tidy(math::atan2(axes[1].z, axes[2].z)), about_y, tidy(math::atan2(axes[0].y, axes[0].x))};
}

std::array<double, 3> indices_of(const VolumeGrid& grid, Vec3 point) {
  std::array<double, 3> indices{};
  for (int axis = 0; axis < 3; ++axis)
    indices[axis] = dot(point - grid.center_mm, grid.axes[axis]) / grid.voxel_mm[axis] + grid.middle(axis);
  return indices;
}

}  // namespace recon::app
