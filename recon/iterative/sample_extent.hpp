#pragma once

#include "recon/iterative/problem.hpp"
#include "recon/projections/scan.hpp"

namespace recon {

/// This describes a sample that is wider than the field of view, in multiples of the field's radius.
struct Overhang {
  double usual;     ///< The sample reaches about this far in most views.
  double followed;  ///< The iterations follow it out to here.
};

struct SampleExtent {
  std::array<Range, 3> voxels;
  std::optional<Overhang> overhang;  ///< This is empty if the sample fits.
};

/// Finds the voxels, in the problem's grid and beyond it, in which its rays may meet the sample. Those are
/// all that a few views do not show to be air. If the sample is wider than the field of view, this also fits
/// the problem's layers. The scan must be flat-fielded.
SampleExtent find_sample_extent(const Scan& scan, const IterativeSetup& setup, Problem& problem,
                                const Context& context);

}  // namespace recon
