#pragma once

#include "io/scan/settings.hpp"

namespace recon::io {

/// Returns the text of an existing scan file, changed only where `settings` differ from it. Its comments,
/// order and line ends stay, and a key that is no longer wanted becomes a comment. Throws InputError if it is
/// unreadable.
std::string edited_scan_file(const std::filesystem::path& file, const ScanSettings& settings);

}  // namespace recon::io
