#pragma once

#include "io/volumes/format_sink.hpp"

namespace recon::io {

/// Writes a volume in the format that its name asks for. The files appear only when it is
/// published.
class PendingVolume {
 public:
  /// Throws InputError for a name that is unknown or taken, or a type that the format cannot hold.
  PendingVolume(const std::filesystem::path& path, const OutputSettings& output, bool replace);

  [[nodiscard]] const VolumeName& name() const { return name_; }
  /// These settings have the format and the type that the name has decided.
  [[nodiscard]] const OutputSettings& output() const { return output_; }
  [[nodiscard]] bool is_plain_nrrd() const;
  /// The warnings name the settings that the format has no use for.
  [[nodiscard]] const Warnings& warnings() const { return warnings_; }

  /// Throws unless the format and the disk of `beside` can hold the grid.
  void require_room(const VolumeGrid& grid, const PendingFile& beside) const;
  /// Returns the memory that write() takes.
  [[nodiscard]] Index working_bytes(const VolumeGrid& grid) const;

  /// Passes the source through the format's sink. `step` is given the share that is done, and may throw.
  Storage write(const VolumeSource& source, const std::function<void(double)>& step);
  /// Does PendingFile::prepare() for every file.
  void prepare();
  void publish();

 private:
  VolumeName name_;
  OutputSettings output_;
  Warnings warnings_;
  Index slices_ = 0;
  VolumeFiles files_;
};

/// The warning is empty unless much of the volume fell outside the window, or little of the window is used.
std::string clipping_warning(const Storage& storage, const VolumeGrid& grid);

}  // namespace recon::io
