#pragma once

#include "io/system/pending_file.hpp"
#include "io/volumes/pending_series.hpp"
#include "io/volumes/stored_volume.hpp"

namespace recon::io {

/// A volume in the format that its name asks for, written a slice at a time. Its files appear only when it is
/// published.
class PendingVolume {
 public:
  /// Throws InputError for a name that is unknown or taken, or a type that the format cannot hold.
  PendingVolume(const std::filesystem::path& path, const OutputSettings& output, bool replace);

  [[nodiscard]] const VolumeName& name() const { return name_; }
  /// With the format and the type that the name has decided.
  [[nodiscard]] const OutputSettings& output() const { return output_; }
  [[nodiscard]] bool is_plain_nrrd() const {
    return output_.format == VolumeFormat::nrrd && output_.type == VoxelType::float32 && !output_.compress;
  }
  /// Of settings that the format has no use for.
  [[nodiscard]] const Warnings& warnings() const { return warnings_; }

  /// Throws unless the format and the disk of `beside` can hold the grid.
  void require_room(const VolumeGrid& grid, const PendingFile& beside) const;
  /// The memory that write() takes.
  [[nodiscard]] Index working_bytes(const VolumeGrid& grid) const;

  /// `step` hears the share that is done, and may throw.
  Storage write(const VolumeSource& source, const std::function<void(double)>& step);
  /// As PendingFile::prepare().
  void prepare();
  void publish();

 private:
  void write_series(StoredVolume& volume, const PendingSeries& series);
  void write_plain(StoredVolume& volume, PendingFile& file);
  [[nodiscard]] std::string header_for(const StoredVolume& volume, const PendingFile& file) const;

  VolumeName name_;
  OutputSettings output_;
  Warnings warnings_;
  Index slices_ = 0;
  std::optional<PendingSeries> series_;
  std::optional<PendingFile> file_;
  std::optional<PendingFile> data_;
};

/// What there is to say if much of the volume fell outside the window, or little of the window is used; else
/// empty.
std::string clipping_warning(const Storage& storage, const VolumeGrid& grid);

}  // namespace recon::io
