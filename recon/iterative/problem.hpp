#pragma once

#include "recon/iterative/layers.hpp"
#include "recon/iterative/rebinning.hpp"
#include "recon/iterative/setup.hpp"
#include "recon/iterative/shear.hpp"

namespace recon {

/// The problem says what is solved for, and from which rays. A ray must be explained along its whole length,
/// or what it met elsewhere would pile up at the volume's faces. So the grid may be larger than the one that
/// was asked for.
struct Problem {
  VolumeGrid grid;
  std::array<Range, 3> wanted;  ///< These voxels were asked for.
  std::vector<Index> views;     ///< These views meet them, and are listed subset by subset.
  std::vector<Range> subsets;   ///< Each is a range of `views`.
  Rebinning columns;
  Rebinning rows;
  /// The columns to both sides of these are margins, which continue a shadow that is cut off.
  Range measured_columns;
  double usual_overhang = 0;  ///< Most shadows reach about so many columns into a margin.
  Layers layers;              ///< The margins hold their shadows.
  Geometry geometry;          ///< It describes those views, and the rebinned pixels with their margins.
  Orbit orbit;
  std::vector<float> column_taper;
  std::vector<float> row_taper;
  Shear shear;  ///< It is set last, and leads from that geometry to the one that the projectors work on.

  /// The problem starts on the grid that was asked for.
  explicit Problem(const IterativeSetup& setup);

  /// Takes in these voxels of the grid, which may lie outside it.
  void widen(const std::array<Range, 3>& voxels);
  /// Adds a margin at each side that is not open. Both lengths are shares of the detector's width.
  void add_margins(double width, double overhang, const IterativeSetup& setup);
};

}  // namespace recon
