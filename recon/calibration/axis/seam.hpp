#pragma once

// In half a turn of a parallel beam, no ray has an opposite. But the mirrored last views carry on into the
// first ones, without a seam, if the axis is right.

#include "recon/calibration/axis/axis.hpp"

namespace recon {

/// Returns whether the scan is such a half turn, and its last views clearly mirror the first and do not
/// repeat them.
bool ends_are_mirrored(const Scan& scan, const Context& context);

/// The estimate is empty if the scan is no such half turn, or its ends do not match.
AxisEstimate match_seam(const Scan& scan, bool with_tilt, const Context& context);

}  // namespace recon
