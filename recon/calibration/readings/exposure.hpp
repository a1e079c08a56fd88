#pragma once

#include "recon/projections/scan.hpp"

namespace recon {

/// Returns whether the air clearly shows the scan's exposures. It does not if the scanner has scaled the
/// counts to one exposure already, or if there is no air in sight. It needs the memory of the flat field.
bool air_follows_exposures(const Acquisition& scan, const Context& context);

}  // namespace recon
