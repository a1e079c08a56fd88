#pragma once

#include <nlohmann/json.hpp>

#include "io/scan/scan_file.hpp"

namespace recon::app {

/// Holds the settings that a scan's own files gave when they were read. While a scanner runs, they change: it
/// adds flats, a table of angles or shifts, or at last the file that describes the images.
struct ScanDescription {
  /// Throws InputError if the files cannot be read.
  explicit ScanDescription(io::ScanSource located);

  /// Returns what the files give now. It is empty if they cannot be read just now or have not changed, and
  /// for a scan file, which only a user changes.
  [[nodiscard]] std::optional<ScanDescription> read_again() const;

  /// Returns these settings with the changes that a user has made to the earlier ones. What was typed only
  /// for want of the scanner's file gives way to it.
  [[nodiscard]] io::Json with_edits(const ScanDescription& earlier, const io::Json& edited) const;

  io::ScanSource source;
  std::string listing;  ///< This changes with any entry of the scan's folder.
  io::Json settings;
};

}  // namespace recon::app
