#pragma once

#include "io/system/hidden_folder.hpp"
#include "io/volumes/volume_name.hpp"

namespace recon::io {

/// The files of a series wait in a hidden folder until all are whole.
class PendingSeries {
 public:
  /// Makes the series' own folder if need be. Throws InputError if a name is taken and may not be replaced,
  /// or is taken by anything but a slice of recon's.
  PendingSeries(VolumeName name, bool replace);
  ~PendingSeries();
  PendingSeries(const PendingSeries&) = delete;
  PendingSeries& operator=(const PendingSeries&) = delete;

  [[nodiscard]] std::filesystem::path working_path(Index slice) const {
    return hidden_->path() / name_.slice_file(slice).filename();
  }

  /// Does for each slice what PendingFile::prepare() does.
  void prepare(Index slices);
  /// This also deletes what is left of a longer series of the same name.
  void publish(Index slices);

 private:
  /// Throws InputError if any may not be replaced.
  [[nodiscard]] std::vector<std::filesystem::path> files_to_replace() const;

  VolumeName name_;
  bool replace_;
  bool made_folder_ = false;
  bool prepared_ = false;
  std::unique_ptr<HiddenFolder> hidden_;
};

}  // namespace recon::io
