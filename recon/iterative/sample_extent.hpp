#pragma once

#include "recon/iterative/problem.hpp"
#include "recon/projections/scan.hpp"

namespace recon {

struct SampleExtent {
  std::array<Range, 3> voxels;
  /// The sample is about this many times wider than the field of view. This is empty if the sample fits.
  std::optional<double> overhang;
};

/// Finds the voxels, in the problem's grid and beyond it, in which its rays may meet the sample. Those are
/// all that a few views do not show to be air. The scan must be flat-fielded.
SampleExtent find_sample_extent(const Scan& scan, const IterativeSetup& setup, const Problem& problem,
                                const Context& context);

}  // namespace recon
