#pragma once

#include "recon/artefacts/scout.hpp"

namespace recon {

/// The finer of the two scouts on which views are matched has these limits.
inline constexpr ReductionLimits kMotionScout{INT32_MAX, {192, 192}};

struct Motion {
  ViewShifts shifts_px;
  Verdict verdict;
};

/// Finds how far each view lies from the reconstruction's own projection, moves it there, and repeats that.
/// The sample keeps its mean place. The scan must be corrected.
Motion find_motion(const Scan& scan, const Context& context);

}  // namespace recon
