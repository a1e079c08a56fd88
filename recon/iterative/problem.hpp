#pragma once

#include "recon/iterative/setup.hpp"

namespace recon {

/// This maps one axis of the real detector to the detector on which the iterations work.
struct Rebinning {
  Range real;
  Index merge = 1;  ///< This many pixels are averaged into one. Those left over at the end are dropped.
  Index split = 1;  ///< Alternatively, each pixel is interpolated into this many parts.

  [[nodiscard]] Index count() const { return real.size() / merge * split; }
  [[nodiscard]] double scale() const { return static_cast<double>(merge) / static_cast<double>(split); }
  [[nodiscard]] bool changes() const { return merge > 1 || split > 1; }
};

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
  Geometry geometry;  ///< It describes those views and the rebinned pixels.
  std::vector<float> column_taper;
  std::vector<float> row_taper;

  /// The problem starts on the grid that was asked for.
  explicit Problem(const IterativeSetup& setup);

  /// Takes in these voxels of the grid, which may lie outside it.
  void widen(const std::array<Range, 3>& voxels);
};

}  // namespace recon
