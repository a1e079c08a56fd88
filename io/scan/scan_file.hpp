#pragma once

#include <span>

#include "io/json.hpp"
#include "io/scan/settings.hpp"

namespace recon::io {

/// A scan's keys as they were given: not yet checked, and without defaults.
struct ScanSource {
  std::filesystem::path file;  ///< the scan file, or else the folder of bare images
  std::filesystem::path folder;
  bool bare = false;

  /// `scan` is a scan file, a folder that holds one, or a folder of images.
  static ScanSource locate(const std::filesystem::path& scan);
  [[nodiscard]] Json read() const;
};

/// Reads a scan (see ScanSource), then applies overrides of the form "section.key=VALUE".
ScanSettings load_settings(const std::filesystem::path& scan, std::span<const std::string> overrides = {});

ScanSettings with_overrides(const ScanSettings& settings, std::span<const std::string> overrides);

/// The overrides that turn one document into another.
std::vector<std::string> overrides_between(const Json& from, const Json& to);

/// Makes the settings' paths relative to another folder.
void move_to_folder(ScanSettings& settings, const std::filesystem::path& folder);

/// The settings as a scan file, with each key's meaning beside it.
std::string scan_file_text(const ScanSettings& settings);

}  // namespace recon::io
