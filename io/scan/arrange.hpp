#pragma once

#include "io/scan/open_scan.hpp"

namespace recon::io {

/// Makes the scan's acquisition from its stored images and its settings: it gives them their geometry, and
/// turns, crops, thins, mends and bins them. It fills in the defaults of [geometry], and reads only tables
/// that it does not have.
void arrange(OpenScan& scan);

/// Adds to projections.rotate_deg, and drops any crop. The keys of [geometry] that were given keep their
/// values, since they describe the turned image.
OpenScan with_images_turned(OpenScan scan, Index angle_deg);

/// The mends must be those of the scan's unmended images.
OpenScan with_mends(OpenScan scan, Mends mends);

}  // namespace recon::io
