#pragma once

// Locks keep runs that write to one folder out of each other's way. On a file system without locks,
// everything counts as free.

#include <filesystem>

#include "io/system/input_file.hpp"

namespace recon::io {

/// Makes the file if need be. Any user who shares the folder may open it.
Descriptor open_lock_file(const std::filesystem::path& path);

/// Marks a file, open for writing, as in use until it is closed. Returns false if another has marked it.
bool take_lock(const Descriptor& file);

/// Deletes a file that nobody has marked. Returns whether it is gone.
bool remove_unless_in_use(const std::filesystem::path& path);

/// Waits until no other run is naming or clearing away files beside `file`, and keeps the others waiting.
/// A thread that holds one such lock does not wait for a second, so that two runs never wait for each other.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& file);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace recon::io
