#pragma once

#include "io/scan/open_scan.hpp"

namespace recon::io {

/// Makes the scan's acquisition from its stored images and its settings: it gives them their geometry, and
/// turns, crops, thins and bins them. It fills in the defaults of [geometry], and reads only tables that it
/// does not have.
void arrange(OpenScan& scan);

}  // namespace recon::io
