#include "io/system/locks.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace recon::io {
namespace {

thread_local int folder_locks_held = 0;

/// On an SMB share a lock bars every other descriptor from the locked bytes, and flock() locks them all. So
/// this locks one byte that lies far beyond the end of any file.
bool lock_far_byte(const Descriptor& file, int command) {
  struct flock range{
      .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = Index{1} << 62, .l_len = 1, .l_pid = 0};
  while (fcntl(file.get(), command, &range) != 0) {
    if (errno != EINTR) return errno != EAGAIN && errno != EACCES;
  }
  return true;
}

bool has_lost_its_name(const Descriptor& file, const std::filesystem::path& path) {
  struct stat opened{};
  struct stat named{};
  if (lstat(path.c_str(), &named) != 0) return errno == ENOENT;
  return fstat(file.get(), &opened) == 0 && opened.st_ino != named.st_ino;
}

}  // namespace

Descriptor open_lock_file(const std::filesystem::path& path) {
  constexpr int kFlags = O_RDWR | O_NOFOLLOW | O_CLOEXEC;
  while (true) {
    Descriptor file(open(path.c_str(), kFlags | O_CREAT | O_EXCL, DEFFILEMODE));
    if (file.get() >= 0) fchmod(file.get(), DEFFILEMODE);
    if (file.get() >= 0 || errno != EEXIST) return file;
    file = Descriptor(open(path.c_str(), kFlags));
    if (file.get() >= 0 || errno != ENOENT) return file;
  }
}

bool take_lock(const Descriptor& file) { return lock_far_byte(file, F_OFD_SETLK); }

bool remove_unless_in_use(const std::filesystem::path& path) {
  Descriptor file(open(path.c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC));
  if (file.get() < 0) return errno == ENOENT;
  return take_lock(file) && unlink(path.c_str()) == 0;
}

FolderLock::FolderLock(const std::filesystem::path& file) : path_(file.parent_path() / ".recon-lock") {
  const int command = folder_locks_held++ == 0 ? F_OFD_SETLKW : F_OFD_SETLK;
  // The holder deletes the file before it lets go, so whoever has waited must start again.
  while (file_.get() < 0) {
    Descriptor candidate = open_lock_file(path_);
    if (candidate.get() < 0 || !lock_far_byte(candidate, command)) return;
    if (!has_lost_its_name(candidate, path_)) file_ = std::move(candidate);
  }
}

FolderLock::~FolderLock() {
  --folder_locks_held;
  if (file_.get() >= 0) unlink(path_.c_str());
}

}  // namespace recon::io
