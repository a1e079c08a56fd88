#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>

#include "io/text/json.hpp"
#include "io/volumes/storage.hpp"
#include "recon/geometry/volume_grid.hpp"

namespace recon::io {

/// A finished volume, which can be read slice by slice and more than once.
struct VolumeSource {
  VolumeGrid grid;
  Json fields;  ///< how it was made
  std::function<void(Index slice, std::span<float> voxels)> read;
  std::span<const std::filesystem::path> inputs;  ///< the files that it was made from
};

/// A volume as a file stores it.
class StoredVolume {
 public:
  /// Reads the volume once if the window is to be found. `step` hears each slice that is read, and may throw.
  StoredVolume(const VolumeSource& source, const OutputSettings& output, std::function<void(double)> step);

  [[nodiscard]] const VolumeGrid& grid() const { return source_->grid; }
  [[nodiscard]] const Storage& storage() const { return storage_; }
  [[nodiscard]] const char* unit() const { return source_->fields.contains("recon_unit") ? "HU" : "1/mm"; }
  [[nodiscard]] std::span<const std::filesystem::path> inputs() const { return source_->inputs; }
  /// The values that a viewer should show as black and white.
  [[nodiscard]] std::array<double, 2> shown_range() const { return shown_range_; }
  /// The source's, and the window.
  [[nodiscard]] Json fields() const;
  /// Without the settings, which only NRRD has the room for.
  [[nodiscard]] Json short_fields() const;

  /// Little-endian, and good until the next call. Each slice is to be taken once.
  std::span<std::byte> slice(Index k);

 private:
  void read(Index k);
  [[nodiscard]] std::array<double, 2> find_window(VolumeFormat format);
  template <class Number>
  void round_slice();

  const VolumeSource* source_;
  std::function<void(double)> step_;
  Storage storage_;
  std::array<double, 2> shown_range_;
  std::vector<float> values_;
  std::vector<std::byte> samples_;
  Index reads_ = 0;
  Index passes_ = 1;
};

}  // namespace recon::io
