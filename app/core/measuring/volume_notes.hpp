#pragma once

#include <filesystem>

#include "app/core/measuring/marking.hpp"

namespace recon::app {

/// Holds what a user has added to a volume. It is kept as JSON beside the volume, which may be absent.
struct VolumeNotes {
  std::string name;
  std::string remark;
  bool pinned = false;  ///< The app then never deletes the volume.
  std::vector<Marking> markings;

  static std::filesystem::path file_for(std::filesystem::path volume) { return volume += ".notes"; }
  /// They are empty if there is no file. Throws InputError if it cannot be read.
  static VolumeNotes of(const std::filesystem::path& volume);
  /// Empty notes leave no file.
  void save_for(const std::filesystem::path& volume) const;

  bool operator==(const VolumeNotes&) const = default;
};

}  // namespace recon::app
