#pragma once

#include "io/scan/settings.hpp"
#include "io/text/json.hpp"

namespace recon::io {

/// A folder holds more than one scan, so one must be named.
class SeveralScans : public InputError {
 public:
  SeveralScans(const std::filesystem::path& folder, std::vector<std::filesystem::path> scans);
  [[nodiscard]] const std::vector<std::filesystem::path>& scans() const { return *scans_; }

 private:
  std::shared_ptr<const std::vector<std::filesystem::path>> scans_;  // It is shared so copies never throw.
};

/// A scan's keys come from a scan file, a scanner's own file, or a folder of bare images.
struct ScanSource {
  std::filesystem::path file;  ///< For bare images, this is the folder itself.
  std::filesystem::path folder;
  std::string format;  ///< This names the kind of scanner's file, if it is one.
  bool bare = false;

  /// `scan` is such a file, a folder that holds one, or a folder of images.
  static ScanSource locate(const std::filesystem::path& scan);
  static ScanSource of(const ScanSettings& settings);

  [[nodiscard]] bool is_scan_file() const { return !bare && format.empty(); }

  /// Returns the keys as they are given: not yet checked, and without defaults. It keeps the reader's notes.
  Json read();
  /// Makes settings from what was read or an edited copy, with the notes that still apply. Keys may be
  /// missing.
  [[nodiscard]] ScanSettings settings_of(const Json& document) const;

  /// Each note comes with the value that its key had.
  std::vector<std::pair<Note, std::string>> notes;

 private:
  void keep_notes(const ScanSettings& settings);
};

}  // namespace recon::io
