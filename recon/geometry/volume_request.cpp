#include "recon/geometry/volume_request.hpp"

#include "recon/core/error.hpp"

namespace recon {
namespace {

/// An axis this near to z leaves the grid in the user's frame.
constexpr double kLeanToleranceDeg = 1;

std::array<Vec3, 3> turned_axes(const Geometry& geometry, const Orbit& orbit,
                                std::array<double, 3> turn_deg) {
  // A single row has no room for any lean.
  const std::array<Vec3, 3> fixed = volume_axes(orbit, geometry.size.rows == 1 ? 1e-4 : kLeanToleranceDeg);
  std::array<Vec3, 3> axes = fixed;
  for (int about = 0; about < 3; ++about) {
    if (turn_deg[about] == 0) continue;
    for (Vec3& axis : axes) axis = rotated(axis, fixed[about], radians(turn_deg[about]));
  }
  return axes;
}

/// Gives the extent of a cylinder about the axis along one direction of a turned grid.
double extent_along(Vec3 direction, const FieldOfView::Cylinder& cylinder, const Orbit& orbit) {
  return 2 * cylinder.radius_mm * norm(flattened(direction, orbit.axis)) +
         cylinder.height_mm * std::abs(dot(direction, orbit.axis));
}

}  // namespace

bool is_turned(const VolumeGrid& grid, const Orbit& orbit) {
  return dot(grid.axes[2], orbit.axis) < math::cos(radians(1.001 * kLeanToleranceDeg));
}

VolumeGrid resolve_grid(const VolumeRequest& request, const Geometry& geometry, const Orbit& orbit,
                        const std::optional<FieldOfView::Cylinder>& extent) {
  const auto seen = [&]() -> const FieldOfView::Cylinder& {
    if (!extent) {
      throw InputError(
          "no point of the axis is seen in every view, so there is no default volume. Check the geometry, or "
          "give volume.size and volume.center_mm and set volume.mask = false");
    }
    return *extent;
  };

  const ScanDistances distances = mean_distances(geometry, orbit);
  const double shrink = distances.source_to_axis_mm / distances.source_to_detector_mm;
  const auto [across, down] = distances.pixel_mm;
  VolumeGrid grid;
  grid.masked = request.mask;
  grid.axes = request.axes.value_or(
      turned_axes(geometry, orbit, request.turn_deg ? request.turn_deg->value : std::array<double, 3>{}));
  grid.voxel_mm = request.voxel_mm.value_or(std::array{shrink * across, shrink * across, shrink * down});
  if (const auto& center = request.center_mm) {
    grid.center_mm = {(*center)[0], (*center)[1], (*center)[2]};
  } else {
    // Rounding noise would otherwise show as a centre of 1e-15 mm.
    const auto tidy = [&](double value) { return std::abs(value) < 1e-7 * grid.voxel_mm[0] ? 0 : value; };
    grid.center_mm = {tidy(seen().center.x), tidy(seen().center.y), tidy(seen().center.z)};
  }

  for (int axis = 0; axis < 3; ++axis) {
    double count = 1;
    if (request.size) {
      count = static_cast<double>((*request.size)[axis]);
    } else if (is_turned(grid, orbit)) {
      count = std::ceil(extent_along(grid.axes[axis], seen(), orbit) / grid.voxel_mm[axis] - 1e-6);
    } else if (axis < 2 || geometry.size.rows > 1) {
      count = std::ceil((axis < 2 ? 2 * seen().radius_mm : seen().height_mm) / grid.voxel_mm[axis] - 1e-6);
    }
    if (count > kLongestEdge) {
      throw InputError(
          "the volume would have {:.0f} voxels along {}, and the most is {}. Check volume.size and "
          "volume.voxel_mm",
          count, "xyz"[axis], kLongestEdge);
    }
    grid.size[axis] = std::max<Index>(std::lround(count), 1);
  }
  return grid;
}

}  // namespace recon
