#include "io/volumes/pending_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/system/file_status.hpp"
#include "io/system/file_swap.hpp"
#include "io/system/pending_file.hpp"
#include "io/system/replacement.hpp"

namespace recon::io {

PendingFolder::PendingFolder(VolumeName name, bool replace) : name_(std::move(name)), replace_(replace) {
  require_name_fits(name_.path());
  require_replaceable();
  require_folder_of(name_.path());
  hidden_ = std::make_unique<HiddenFolder>(name_.path());
  make_folder(working_path());
}

void PendingFolder::require_replaceable() const {
  const std::filesystem::path& path = name_.path();
  if (!is_taken(path)) return;
  const std::filesystem::path stranger = name_.format().find_stranger(path);
  if (stranger == path) {
    throw InputError("{} is no volume that recon wrote, so it is never replaced. Choose another name",
                     path.string());
  }
  if (!stranger.empty()) {
    throw InputError(
        "recon did not write {}, so {} is never replaced. Move that away, or choose another name",
        stranger.string(), path.string());
  }
  if (!replace_) throw_taken(path);
  if (!is_writable(path)) throw_cannot_write(path);
}

void PendingFolder::write(const std::filesystem::path& name, std::span<const std::byte> bytes) const {
  const std::filesystem::path path = working_path() / name;
  const auto create = [&] {
    return Descriptor(open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, DEFFILEMODE));
  };
  Descriptor file = create();
  if (file.get() < 0 && errno == ENOENT) {
    std::filesystem::path folder = working_path();
    for (const std::filesystem::path& part : name.parent_path()) {
      folder /= part;
      if (mkdir(folder.c_str(), ACCESSPERMS) != 0 && errno != EEXIST) throw_cannot_write(name_.path());
    }
    file = create();
  }
  // A network file system may report a lost write only when the file is closed.
  if (file.get() < 0 || !write_all(file, 0, bytes) || close(file.release()) != 0)
    throw_cannot_write(name_.path());
}

void PendingFolder::prepare() {
  if (prepared_ || !is_taken(name_.path())) return;
  std::vector<std::filesystem::directory_entry> entries(
      std::filesystem::recursive_directory_iterator(working_path()), {});
  entries.emplace_back(working_path());
  const auto opened = [](const std::filesystem::path& path) {
    return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  };
  // The disk gets all the files before the first is waited for.
  for (const auto& entry : entries) begin_flush(opened(entry));
  for (const auto& entry : entries) {
    const Descriptor file = opened(entry);
    const std::filesystem::path older = name_.path() / entry.path().lexically_relative(working_path());
    // The top folder keeps out whomever the old one did, so what has no forerunner needs nothing.
    copy_permissions(older, file, entry.is_directory() ? S_IRWXU : 0);
    if (!flush_to_disk(file)) throw_cannot_write(name_.path());
  }
  prepared_ = true;
}

void PendingFolder::publish() {
  prepare();
  FileSwap swap(name_.path());
  require_replaceable();
  prepare();  // Another run may have taken the name while this one waited for the lock.
  swap.commit_folder(working_path());
}

}  // namespace recon::io
