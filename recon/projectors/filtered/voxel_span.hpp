#pragma once

#include "recon/geometry/orbit.hpp"

namespace recon {

/// Says whether a voxel's edge of so many pixels needs averaging. Up to 1.4, the pixel's own width and the
/// interpolation average well enough.
constexpr bool needs_averaging(double edge_px) { return edge_px > 1.401; }

/// The span gives a voxel's edges in pixels, as they appear from the axis. A filtered back-projection
/// averages each view over the shadow of such a voxel, and so gives the volume's mean within each voxel.
struct VoxelSpan {
  /// These are the edges along x and y, in columns. An edge that needs no averaging counts as 1.
  std::array<double, 2> columns{1, 1};
  double rows = 1;  ///< This is the edge along z, likewise.

  [[nodiscard]] bool averages_columns() const { return columns[0] > 1 || columns[1] > 1; }
  [[nodiscard]] bool averages_rows() const { return rows > 1; }
};

/// In laminography the beam leans by `lean`. There and on a turned grid, the span is that of an upright voxel
/// whose shadow is as widely spread.
VoxelSpan voxel_span(const Geometry& geometry, const Orbit& orbit, const VolumeGrid& grid, double lean = 0);

}  // namespace recon
