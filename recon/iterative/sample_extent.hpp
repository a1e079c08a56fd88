#pragma once

#include "recon/iterative/problem.hpp"
#include "recon/projections/scan.hpp"

namespace recon {

struct SampleExtent {
  std::array<Range, 3> voxels;
  /// Empty if it lies within the field of view; else about how many times wider it is.
  std::optional<double> overhang;
};

/// The voxels of the problem's grid, and beyond it, in which its rays may meet the sample: all that a few
/// views do not show to be air. The scan must be flat-fielded.
SampleExtent find_sample_extent(const Scan& scan, const IterativeSetup& setup, const Problem& problem,
                                const Context& context);

}  // namespace recon
