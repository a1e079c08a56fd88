#pragma once

#include <array>
#include <optional>

#include "recon/core/error.hpp"
#include "recon/core/setting.hpp"
#include "recon/geometry/field_of_view.hpp"

namespace recon {

/// No edge of a volume or an image may have more voxels or pixels than this.
inline constexpr Index kLongestEdge = 65536;

/// The user asks for this volume. What is left out follows from the field of view and the detector.
struct VolumeRequest {
  std::optional<std::array<Index, 3>> size;
  std::optional<std::array<double, 3>> voxel_mm;
  std::optional<std::array<double, 3>> center_mm;
  bool mask = true;
  std::optional<std::array<Vec3, 3>> axes = std::nullopt;  ///< If these are given, the turn is part of them.
  /// The grid is turned about x, then about y, then about z. "auto" counts as no turn until it is measured.
  std::optional<OrAuto<std::array<double, 3>>> turn_deg = std::nullopt;
};

/// No ray meets the volume, or the mask leaves nothing of it.
class OutsideFieldOfView : public InputError {
  using InputError::InputError;
};

/// Throws InputError if the grid is absurdly large, or if the request has blanks and the field of view is
/// empty.
VolumeGrid resolve_grid(const VolumeRequest& request, const Geometry& geometry, const Orbit& orbit,
                        const std::optional<FieldOfView::Cylinder>& extent);

/// Says whether the grid's z is too far from the axis for its slices to count as level.
bool is_turned(const VolumeGrid& grid, const Orbit& orbit);

/// This request gives the grid again.
inline VolumeRequest request_for(const VolumeGrid& grid) {
  const Vec3 center = grid.center_mm;
  return {grid.size, grid.voxel_mm, {{center.x, center.y, center.z}}, grid.masked, grid.axes};
}

}  // namespace recon
