#pragma once

#include "io/scan/settings.hpp"

namespace recon::io {

/// Returns the settings of each scan of a stack, the given one first. The others are read from their own
/// files, and get whatever the user has changed of this one's, except what belongs to one scan alone.
std::vector<ScanSettings> settings_of_stack(const ScanSettings& settings);

}  // namespace recon::io
