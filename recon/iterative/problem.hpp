#pragma once

#include "recon/iterative/setup.hpp"

namespace recon {

/// From one axis of the real detector to that of the one on which the iterations work.
struct Rebinning {
  Range real;
  Index merge = 1;  ///< pixels that are averaged into one; those left over at the end are dropped
  Index split = 1;  ///< or parts into which each is interpolated

  [[nodiscard]] Index count() const { return real.size() / merge * split; }
  [[nodiscard]] double scale() const { return static_cast<double>(merge) / static_cast<double>(split); }
  [[nodiscard]] bool changes() const { return merge > 1 || split > 1; }
};

/// What is solved for, and from which rays. A ray must be explained along its whole length, or what it met
/// elsewhere would pile up at the volume's faces. So the grid may be larger than the one that was asked for.
struct Problem {
  VolumeGrid grid;
  std::array<Range, 3> wanted;  ///< the voxels that were asked for
  std::vector<Index> views;     ///< those that meet them, subset by subset
  std::vector<Range> subsets;   ///< of that list
  Rebinning columns;
  Rebinning rows;
  Geometry geometry;  ///< of those views and pixels
  std::vector<float> column_taper;
  std::vector<float> row_taper;

  /// On the grid that was asked for.
  explicit Problem(const IterativeSetup& setup);

  /// Takes in these voxels of the grid, which may lie outside it.
  void widen(const std::array<Range, 3>& voxels);
};

}  // namespace recon
