#pragma once

#include <string>

#include "io/scan/settings.hpp"

namespace recon::app {

/// Returns text that changes when a file that the settings name or match appears, disappears or is written
/// to. It reads no pixels, so it is quick, and also works for a scan that is still incomplete.
std::string input_stamp(const io::ScanSettings& settings);

}  // namespace recon::app
