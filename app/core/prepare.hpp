#pragma once

#include "io/scan/open_scan.hpp"

namespace recon::app {

/// Sets up FDK for a scan that has its images, fills in the defaults of its [volume], and adds
/// to its warnings. Throws InputError if it cannot be reconstructed as it is set. What is still "auto" counts
/// as the default.
FdkSetup prepare(io::OpenScan& scan);

}  // namespace recon::app
