#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <span>

#include "io/text/json.hpp"
#include "io/volumes/storage.hpp"
#include "io/volumes/volume_name.hpp"
#include "recon/geometry/volume_grid.hpp"

namespace recon {
struct Statistics;
}

namespace recon::io {

/// A finished volume can be read slice by slice, and more than once.
struct VolumeSource {
  VolumeGrid grid;
  Json fields;  ///< These say how the volume was made.
  std::function<void(Index slice, std::span<float> voxels)> read;
  std::span<const std::filesystem::path> inputs;  ///< The volume was made from these files.
  const Statistics* values = nullptr;             ///< If all voxels have been counted, that spares a pass.
};

/// This is all that a format knows of a volume apart from its voxels.
struct StoredVolume {
  VolumeName name;
  VolumeGrid grid;
  Json provenance;                                ///< These fields say how the volume was made.
  std::span<const std::filesystem::path> inputs;  ///< The volume was made from these files.
  Storage storage;
  std::array<double, 2> shown_range;  ///< A viewer should show these values as black and white.

  /// Sets the window so that it clips nothing, and the shown range.
  void fit_window(const Statistics& values);

  [[nodiscard]] Index least_file_bytes() const { return name.least_file_bytes(grid.voxels(), storage.type); }
  [[nodiscard]] bool in_hounsfield_units() const { return provenance.contains("recon_unit"); }
  [[nodiscard]] const char* unit() const { return in_hounsfield_units() ? "HU" : "1/mm"; }
  /// Returns the provenance and the window.
  [[nodiscard]] Json fields() const;
  /// The long fields are the source and the settings, which only the first slice of a series has. The short
  /// ones are all others.
  [[nodiscard]] Json short_fields() const;
  [[nodiscard]] Json long_fields() const;
  /// Returns the room that a header must keep for the text of the settings.
  [[nodiscard]] Index settings_room() const;
  /// Returns the keys and the texts of the long fields, with the settings padded to that room.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> long_texts(Index room) const;
};

}  // namespace recon::io
