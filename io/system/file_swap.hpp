#pragma once

#include <filesystem>
#include <span>

#include "io/system/locks.hpp"

namespace recon::io {

/// Gives the files of one volume their names in a single step: wherever the process is killed, the names show
/// all of the old volume or all of the new one.
///
/// No call renames several files at once. So each name first becomes a symbolic link that leads, through one
/// common link, to a hard link of its old file. The common link is then turned to the new files, and these
/// are moved over the names. Where the file system has no links, the old files are moved aside before any new
/// one is moved in, so that the two are never mixed, and the next swap completes or undoes what was cut
/// short.
class FileSwap {
 public:
  /// `volume` is the name that stands for all the files, which lie beside it. The swap locks that folder.
  explicit FileSwap(std::filesystem::path volume);
  ~FileSwap();
  FileSwap(const FileSwap&) = delete;
  FileSwap& operator=(const FileSwap&) = delete;

  /// Clears up after a swap that was killed, and leaves one whole volume as plain files.
  static void recover(const std::filesystem::path& volume);

  /// Returns an empty folder for the new files under the names that they are to have.
  [[nodiscard]] std::filesystem::path incoming() const;

  /// Those of `old_files` that have no successor are deleted. Throws ResourceError.
  void commit(std::span<const std::filesystem::path> old_files);
  /// This replaces commit() for a volume that is one folder, which lies at `whole` now. The old one may be
  /// left there.
  void commit_folder(const std::filesystem::path& whole);

 private:
  [[nodiscard]] bool link_old_files(std::span<const std::filesystem::path> old_files) const;
  void require(bool done) const;

  std::filesystem::path volume_;
  FolderLock lock_;
  std::filesystem::path hidden_;
};

}  // namespace recon::io
