#pragma once

#include "app/core/output/report.hpp"

namespace recon::app {

/// This is what a report or a volume says of the run that made it. What is not known is empty.
struct RecordedRun {
  std::filesystem::path name;                ///< This names the report or the volume.
  std::vector<std::filesystem::path> files;  ///< These are all of its own files.
  std::string source;
  std::string settings;  ///< This is JSON.
  std::string version;
  std::string device_kind;
  std::string hash;
  std::string inputs;  ///< A volume has the lasting digest, and a report the other.
  std::string unit;
  std::optional<VolumeGrid> grid;  ///< Only a volume has this.
  /// Computed projections name their volume here, and a difference its two.
  std::vector<std::string> made_from;
  bool are_projections = false;
  bool is_part = false;  ///< The volume is a sweep or a crop, and not what its settings give.

  /// Returns nothing unless the path names a report, or a volume that recon made.
  static std::optional<RecordedRun> of(const std::filesystem::path& path);

  /// This also takes the projections that recon computed, which elsewhere count as a scan's images.
  static std::optional<RecordedRun> of_any_output(const std::filesystem::path& path);
  static RecordedRun of_volume(const io::ImageFile& volume);

  /// Returns the recorded keys as a scan file may hold them, or null if there are none. For a stack they
  /// depend on its first `scan`, unless that is empty.
  [[nodiscard]] io::Json keys(const std::filesystem::path& scan) const;
  /// Throws InputError if the record does not say enough.
  [[nodiscard]] io::ScanSettings settings_to_repeat(std::span<const std::string> overrides) const;
  /// Says why a repetition may have given another hash.
  [[nodiscard]] std::string explain_other_hash(const Report& repeated) const;
};

}  // namespace recon::app
