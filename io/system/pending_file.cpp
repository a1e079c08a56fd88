#include "io/system/pending_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <map>
#include <random>
#include <set>

#include "io/images/image_file.hpp"
#include "io/images/zarr/zarr_paths.hpp"
#include "io/system/file_swap.hpp"
#include "io/system/locks.hpp"
#include "io/system/replacement.hpp"
#include "io/text/text_file.hpp"
#include "recon/core/error.hpp"
#include "recon/core/memory.hpp"
#include "recon/volume/hash.hpp"

namespace recon::io {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kOwnerOnly = S_IRUSR | S_IWUSR;

/// This marks the hidden names of this process, which must be spared even where locks cannot tell that they
/// are in use.
const std::string& own_mark() {
  static const std::string mark = fmt::format("{:08x}", std::random_device()());
  return mark;
}

void remove_abandoned(const fs::path& folder, const fs::path& target) {
  const std::string prefix = hidden_prefix_for(target);
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(prefix) || name.starts_with(prefix + own_mark())) continue;
    const FolderLock lock(target);
    remove_unless_in_use(entry->path());
  }
}

}  // namespace

void throw_taken(const fs::path& target) {
  throw InputError("{} exists. Give --force to replace it, or choose another name", target.string());
}

std::string hidden_prefix_for(const fs::path& target) {
  const std::string name = target.filename().string();
  return fmt::format(".recon-{:.16}-", hex_text(digest_of(std::as_bytes(std::span(name)))));
}

void require_name_fits(const fs::path& path) {
  if (access(path.c_str(), F_OK) != 0 && errno == ENAMETOOLONG)
    throw InputError("cannot write {}: the name is too long for this disk. Choose a shorter one",
                     path.string());
}

void require_folder_of(const fs::path& file) {
  if (std::error_code error; file.has_parent_path() && !fs::is_directory(file.parent_path(), error))
    throw InputError("cannot write {}: there is no folder {}", file.string(), file.parent_path().string());
}

bool make_folder(const fs::path& folder) {
  std::error_code error;
  if (folder.empty() || fs::is_directory(folder, error)) return false;
  require_name_fits(folder);
  if (fs::create_directory(folder, error)) return true;
  if (error == std::errc::no_such_file_or_directory)
    throw InputError("cannot make the folder {}: there is no folder above it", folder.string());
  if (error == std::errc::file_exists)
    throw InputError("{} is a file, and a folder is needed", folder.string());
  if (error) throw ResourceError("cannot make the folder {}: {}", folder.string(), error.message());
  return false;
}

void throw_cannot_write(const fs::path& path) {
  throw ResourceError("cannot write {}: {}", path.string(), last_system_error());
}

bool write_all(const Descriptor& file, Index offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const Index count = pwrite(file.get(), bytes.data(), bytes.size(), offset);
    if (count < 0 && errno != EINTR) return false;
    offset += std::max<Index>(count, 0);
    bytes = bytes.subspan(std::max<Index>(count, 0));
  }
  return true;
}

void save_text(const fs::path& target, std::string_view text, bool replace) {
  PendingFile file(target, replace);
  file.write_text(text);
  file.publish();
}

void require_extension(const fs::path& output, std::string_view extension) {
  if (!output.empty() && lower_case(output.extension().string()) != extension) {
    throw InputError("cannot write {}: the name must end in {}", output.string(), extension);
  }
}

void refuse_overwriting(std::span<const fs::path> outputs, std::span<const fs::path> inputs) {
  std::map<std::pair<dev_t, ino_t>, const fs::path*> taken;
  struct stat file{};
  for (const fs::path& output : outputs) {
    if (stat(output.c_str(), &file) == 0) taken[{file.st_dev, file.st_ino}] = &output;
  }
  if (taken.empty()) return;
  std::vector<fs::path> read(inputs.begin(), inputs.end());
  for (const fs::path& input : inputs) {
    try {
      std::ranges::move(data_files_of(input), back_inserter(read));
    } catch (const InputError&) {
      continue;  // It holds raw pixels, or is refused later.
    }
  }
  if (std::ranges::any_of(outputs, [](const fs::path& output) { return is_zarr(output); })) {
    std::set<fs::path> folders;
    for (const fs::path& input : read) {
      std::error_code error;
      for (fs::path at = fs::canonical(input, error); at.has_relative_path();)
        folders.insert(at = at.parent_path());
    }
    read.insert(read.end(), folders.begin(), folders.end());
  }
  for (const fs::path& input : read) {
    if (stat(input.c_str(), &file) == 0 && taken.contains({file.st_dev, file.st_ino}))
      throw InputError("{} is one of the inputs. Choose another name",
                       taken[{file.st_dev, file.st_ino}]->string());
  }
}

fs::path hidden_name_for(const fs::path& target) {
  return target.parent_path() /
         fmt::format("{}{}{:08x}.partial", hidden_prefix_for(target), own_mark(), std::random_device()());
}

PendingFile::PendingFile(fs::path target, bool replace, Unfinished unfinished)
    : target_(std::move(target)),
      replace_(replace),
      unfinished_(unfinished),
      hidden_(unfinished == Unfinished::stays ? partial_name_for(target_) : hidden_name_for(target_)) {
  require_name_fits(target_);
  std::error_code error;
  const fs::file_status status = fs::status(target_, error);
  // The working files of a volume that is a folder have it as their target, and are never published.
  const bool serves_folder = fs::is_directory(status) && extension_of(target_) == ".zarr";
  if (fs::exists(status) && !fs::is_regular_file(status) && !serves_folder) {
    throw InputError("{} is a folder or a device. Name a file to write", target_.string());
  }
  require_free();
  const fs::path folder = target_.has_parent_path() ? target_.parent_path() : ".";
  require_folder_of(target_);
  remove_abandoned(folder, target_);
  // What is to replace a private file is private from the start.
  const mode_t mode = fs::exists(status) ? kOwnerOnly : DEFFILEMODE;
  if (unfinished == Unfinished::stays) {
    open_named(O_NOFOLLOW, mode);
  } else {
    file_ = Descriptor(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode));
    if (file_.get() < 0 || !fs::exists(working_path(), error)) open_named(O_EXCL, mode);
  }
  copy_permissions(target_, file_, kOwnerOnly);
}

void PendingFile::require_free() const {
  if (!replace_ && is_taken(target_)) throw_taken(target_);
}

void PendingFile::open_named(int flags, mode_t mode) {
  require_name_fits(hidden_);
  const FolderLock lock(target_);
  file_ = Descriptor(open(hidden_.c_str(), O_CREAT | O_RDWR | O_CLOEXEC | flags, mode));
  if (file_.get() < 0) fail();
  if (!take_lock(file_))
    throw InputError("another run is writing {}. Wait for it, or choose another name", hidden_.string());
  hidden_exists_ = true;
}

PendingFile::~PendingFile() {
  std::error_code ignored;
  if (hidden_exists_ && (unfinished_ == Unfinished::vanishes || fs::is_empty(hidden_, ignored)))
    unlink(hidden_.c_str());
}

void PendingFile::fail() const { throw_cannot_write(target_); }

void PendingFile::require_room(Index bytes, std::string_view what) const {
  struct statvfs disk{};
  // Some network and virtual file systems report no size.
  if (fstatvfs(file_.get(), &disk) != 0 || disk.f_blocks == 0) return;
  constexpr Index kBlockBytes = 512;
  struct stat own{};
  if (fstat(file_.get(), &own) != 0) fail();
  const Index room = static_cast<Index>(disk.f_bavail * disk.f_frsize) + own.st_blocks * kBlockBytes;
  if (bytes > room) {
    throw ResourceError("{} needs {}, but the disk that would hold {} has {} free", what, format_bytes(bytes),
                        target_.string(), format_bytes(room));
  }
}

void PendingFile::reserve(Index bytes, std::string_view what) {
  require_room(bytes, what);
  if (ftruncate(file_.get(), bytes) != 0) fail();
  if (fallocate(file_.get(), 0, 0, bytes) != 0 && (errno == ENOSPC || errno == EDQUOT)) fail();
}

void PendingFile::write(Index offset, std::span<const std::byte> bytes) {
  if (!write_all(file_, offset, bytes)) fail();
}

Index PendingFile::size() const { return static_cast<Index>(fs::file_size(working_path())); }

fs::path PendingFile::working_path() const {
  return hidden_exists_ ? hidden_ : fs::path("/proc/self/fd") / std::to_string(file_.get());
}

void PendingFile::take_hidden_name() {
  if (hidden_exists_) return;
  take_lock(file_);
  if (linkat(AT_FDCWD, working_path().c_str(), AT_FDCWD, hidden_.c_str(), AT_SYMLINK_FOLLOW) != 0) fail();
  hidden_exists_ = true;
}

fs::path PendingFile::shared_path() {
  take_hidden_name();
  return fs::absolute(hidden_);
}

void PendingFile::prepare() {
  if (prepared_ || !is_taken(target_)) return;
  copy_permissions(target_, file_);
  if (!flush_to_disk(file_)) fail();
  prepared_ = true;
}

void PendingFile::move_to(const fs::path& path) {
  require_free();
  prepare();  // Another run may have taken the name while this one waited for the lock.
  take_hidden_name();
  // A network file system may report a lost write only now.
  if (close(file_.release()) != 0) fail();
  if (rename(hidden_.c_str(), path.c_str()) != 0) fail();
  hidden_exists_ = false;
}

void PendingFile::publish() {
  prepare();
  const FolderLock lock(target_);
  const bool replaces = is_taken(target_);
  move_to(target_);
  if (replaces) flush_folder(target_.parent_path());
}

void PendingFile::join(FileSwap& swap) { move_to(swap.incoming() / target_.filename()); }

}  // namespace recon::io
