#pragma once

#include "io/system/hidden_folder.hpp"
#include "io/volumes/volume_name.hpp"

namespace recon::io {

/// A volume that is a folder gets its name, in one step, when it is whole.
class PendingFolder {
 public:
  /// Throws InputError if the name is taken and may not be replaced, or if replacing would delete anything
  /// that recon did not write.
  PendingFolder(VolumeName name, bool replace);

  /// Writes a whole file, whose name may begin with folders. Several threads may call this at once.
  void write(const std::filesystem::path& name, std::span<const std::byte> bytes) const;

  /// Does for each file what PendingFile::prepare() does.
  void prepare();
  void publish();

 private:
  void require_replaceable() const;
  [[nodiscard]] std::filesystem::path working_path() const { return hidden_->path() / "volume"; }

  VolumeName name_;
  bool replace_;
  bool prepared_ = false;
  std::unique_ptr<HiddenFolder> hidden_;
};

}  // namespace recon::io
