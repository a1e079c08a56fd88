#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/volumes/output_settings.hpp"
#include "recon/core/index.hpp"

namespace recon::io {

/// An output's name, and the format and the files that follow from it.
class VolumeName {
 public:
  /// Throws InputError if the name's ending is no format's. `compress` holds only where the format can.
  VolumeName(const std::filesystem::path& path, bool compress);

  /// A volume called `name`, in the format that the settings ask for. A series gets a folder of its own.
  static std::filesystem::path within(const std::filesystem::path& folder, std::string name,
                                      const OutputSettings& output);
  static bool is_known(const std::filesystem::path& path);

  /// For a series it holds the place of the number, as in "slice_%04d.tif".
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] VolumeFormat format() const { return format_; }
  [[nodiscard]] bool compressed() const { return compressed_; }
  [[nodiscard]] bool is_series() const {
    return format_ == VolumeFormat::tiff_series || format_ == VolumeFormat::dicom;
  }
  /// Without folder, number and ending.
  [[nodiscard]] std::string title() const;

  /// Where a detached header has its voxels; else empty.
  [[nodiscard]] std::filesystem::path data_file() const;
  /// Of a series, counted from 0.
  [[nodiscard]] std::filesystem::path slice_file(Index slice) const;
  /// All that lie on disk under this name now.
  [[nodiscard]] std::vector<std::filesystem::path> existing_files() const;

 private:
  std::filesystem::path path_;
  VolumeFormat format_;
  bool compressed_ = false;
  std::string before_number_;
  std::string after_number_;
  int digits_ = 1;
};

}  // namespace recon::io
