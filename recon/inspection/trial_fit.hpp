#pragma once

// Whether any object at all explains a scan under its geometry is found by fitting a tiny volume to it.

#include "recon/calibration/reduced_scan.hpp"

namespace recon {

/// There are about as many rays as voxels in the fit, and twice as many as in the field of view.
inline constexpr ReductionLimits kTrialFitLimits{60, {32, 32}};

/// These are the shares of the squares that a fit leaves.
struct Unexplained {
  double changes = 1;  ///< This counts only what changes from view to view.
  double all = 1;
  bool cut_off = false;   ///< The shadow runs off a side, so the sample may be wider than the trial.
  bool flickers = false;  ///< Most of the changes are a flicker of whole rows.
};

/// A sample that may have moved can be shifted a little in each view.
enum class SampleStays : std::uint8_t { still, nearly };

/// The scan must hold line integrals, and be nearly circular. The result depends on the scan alone.
Unexplained fit_trial_volume(const Acquisition& small, SampleStays stays, const Context& context);

}  // namespace recon
