#pragma once

#include "recon/core/host_device.hpp"
#include "recon/geometry/geometry.hpp"
#include "recon/geometry/volume_grid.hpp"

namespace recon {

/// The iterative methods store an array as lines along z, or down a detector's column, so that neighbouring
/// rays and neighbouring voxels meet neighbouring values. A border of zeros lies all round, and spares the
/// projectors their tests at the edges. Positions "with the border" are one more than the indices.
struct PaddedLayout {
  int length = 0;  ///< This counts along z, or the rows.
  int lines = 0;   ///< This counts along x, or the columns.
  int planes = 0;  ///< This counts along y, or the views.

  static PaddedLayout of(const VolumeGrid& grid) {
    return {static_cast<int>(grid.size[2]), static_cast<int>(grid.size[0]), static_cast<int>(grid.size[1])};
  }
  static PaddedLayout of(const Geometry& geometry) {
    return {static_cast<int>(geometry.size.rows), static_cast<int>(geometry.size.columns),
            static_cast<int>(geometry.view_count())};
  }

  [[nodiscard]] RECON_HOST_DEVICE int pitch() const { return length + 2; }
  [[nodiscard]] RECON_HOST_DEVICE Index plane_floats() const { return Index{lines + 2} * pitch(); }
  [[nodiscard]] Index floats() const { return (planes + 2) * plane_floats(); }
  [[nodiscard]] Index bytes() const { return floats() * kFloatBytes; }
  /// Returns the index of a line's first value.
  [[nodiscard]] RECON_HOST_DEVICE Index start(Index line, Index plane) const {
    return (plane + 1) * plane_floats() + (line + 1) * pitch() + 1;
  }
};

}  // namespace recon
