#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/volumes/storage.hpp"
#include "io/volumes/volume_format.hpp"

namespace recon::io {

/// An output's name decides its format and the names of its files.
class VolumeName {
 public:
  /// Throws InputError if the name's ending is no format's. `compress` holds only where the format can.
  VolumeName(const std::filesystem::path& path, bool compress);

  /// Names a volume in the format that the settings ask for. A series gets a folder of its own.
  static std::filesystem::path within(const std::filesystem::path& folder, std::string name,
                                      const OutputSettings& output);
  static bool is_known(const std::filesystem::path& path);
  /// Puts the number of a time series' frame in the place of a path's first "%d" or "%04d". Throws InputError
  /// if it has none.
  static std::filesystem::path of_frame(const std::filesystem::path& pattern, Index frame);
  static bool has_number(const std::filesystem::path& pattern);

  /// For a series it holds the place of the number, as in "slice_%04d.tif".
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] VolumeFormatId format_id() const { return format_id_; }
  [[nodiscard]] const VolumeFormat& format() const { return volume_format(format_id_); }
  [[nodiscard]] bool compressed() const { return compressed_; }
  [[nodiscard]] bool is_series() const { return format().layout == FileLayout::series; }
  /// Returns the name without its folder, number and ending.
  [[nodiscard]] std::string title() const;
  /// How well a volume packs is not known beforehand, but noise hardly ever leaves less than a quarter.
  [[nodiscard]] Index least_file_bytes(Index voxels, VoxelType type) const {
    return voxels * voxel_bytes(type) / (compressed_ ? 4 : 1);
  }

  /// Returns where a detached header has its voxels. The path is empty for other formats.
  [[nodiscard]] std::filesystem::path data_file() const;
  /// The slices of a series are counted from 0.
  [[nodiscard]] std::filesystem::path slice_file(Index slice) const;
  /// Returns the files that lie on disk under this name now.
  [[nodiscard]] std::vector<std::filesystem::path> existing_files() const;

 private:
  std::filesystem::path path_;
  VolumeFormatId format_id_;
  bool compressed_ = false;
  std::string before_number_;
  std::string after_number_;
  int digits_ = 1;
};

}  // namespace recon::io
