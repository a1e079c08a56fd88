#pragma once

#include "recon/projections/scan.hpp"

namespace recon {

/// This is a scan of nothing but noise, of the kind that another has.
struct NoiseScan {
  Scan scan;
  double scale = 1;  ///< The other scan's volume has this many times the noise of this one's.
};

/// Takes the noise from how some views differ from their two neighbours. Where a sharp edge moves from view
/// to view, the difference is cut down to the noise's size. The scan must be corrected.
NoiseScan noise_of(const Scan& scan);

}  // namespace recon
