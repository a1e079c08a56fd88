#pragma once

#include <span>

#include "io/scan/settings.hpp"

namespace recon::io {

/// Reads a scan file, or the one in a folder, then applies overrides of the form "section.key=VALUE".
ScanSettings load_settings(const std::filesystem::path& scan, std::span<const std::string> overrides = {});

ScanSettings with_overrides(const ScanSettings& settings, std::span<const std::string> overrides);

/// The settings as a scan file, with each key's meaning beside it.
std::string scan_file_text(const ScanSettings& settings);

}  // namespace recon::io
