#include "recon/geometry/volume_request.hpp"

#include "recon/core/error.hpp"

namespace recon {
namespace {

/// An axis this near to z leaves the grid in the user's frame. A single row has no room for any lean.
double lean_tolerance_deg(const Geometry& geometry) { return geometry.size.rows == 1 ? 1e-4 : 1; }

}  // namespace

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
  grid.axes = request.axes.value_or(volume_axes(orbit, lean_tolerance_deg(geometry)));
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
