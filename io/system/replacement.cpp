#include "io/system/replacement.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <vector>

namespace recon::io {

void copy_permissions(const std::filesystem::path& older, const Descriptor& file, mode_t extra) {
  struct stat status{};
  if (stat(older.c_str(), &status) != 0) return;
  mode_t mode = status.st_mode & ACCESSPERMS;
  // Another group gets no more than everybody had.
  if (fchown(file.get(), -1, status.st_gid) != 0) mode &= S_IRWXU | (mode & S_IRWXO) << 3 | S_IRWXO;

  constexpr const char* kAccessList = "system.posix_acl_access";
  std::vector<char> list(XATTR_SIZE_MAX);
  if (const ssize_t size = getxattr(older.c_str(), kAccessList, list.data(), list.size()); size < 0) {
    fremovexattr(file.get(), kAccessList);  // It may have inherited one from the folder.
  } else if (fsetxattr(file.get(), kAccessList, list.data(), size, 0) != 0) {
    mode &= ~S_IRWXG;  // With a list, these bits were not the group's own.
  }
  fchmod(file.get(), mode | extra);
  [[maybe_unused]] const bool privileged = fchown(file.get(), status.st_uid, -1) == 0;
}

void begin_flush(const Descriptor& file) { sync_file_range(file.get(), 0, 0, SYNC_FILE_RANGE_WRITE); }

bool flush_to_disk(const Descriptor& file) { return fsync(file.get()) == 0 || errno == EINVAL; }

void flush_folder(const std::filesystem::path& folder) {
  const Descriptor names(open((folder / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (names.get() >= 0) fsync(names.get());
}

bool is_taken(const std::filesystem::path& name) {
  std::error_code ignored;
  return exists(symlink_status(name, ignored));
}

}  // namespace recon::io
