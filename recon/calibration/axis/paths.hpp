#pragma once

// These are the searches that find_axis() makes on paths other than a circle, and the memory that they need.

#include "recon/calibration/axis/axis.hpp"

namespace recon {

AxisEstimate find_helix_axis(const Scan& scan, AxisQuestion question, const Context& context);
Index find_helix_axis_bytes(const Scan& scan);

AxisEstimate find_laminography_axis(const Scan& scan, AxisQuestion question, const Context& context);
Index find_laminography_axis_bytes(const Scan& scan, AxisQuestion question);

}  // namespace recon
