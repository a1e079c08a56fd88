#include "io/system/file_swap.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <set>

#include "io/system/pending_file.hpp"
#include "io/system/replacement.hpp"

namespace recon::io {
namespace {

namespace fs = std::filesystem;

// The swap's hidden folder holds these entries.
constexpr const char* kNewFiles = "new";
constexpr const char* kOldFiles = "old";
constexpr const char* kShown = "shown";  // This is the common link, which leads to one of those two.
// Without links, the old files get this name once all have been moved aside.
constexpr const char* kReplaced = "replaced";

fs::path swap_folder_for(const fs::path& volume) {
  return volume.parent_path() / (hidden_prefix_for(volume) + "swap");
}

std::set<fs::path> swapped_names(const fs::path& hidden) {
  std::set<fs::path> names;
  std::error_code absent;
  for (const char* files : {kOldFiles, kNewFiles}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(hidden / files, absent))
      names.insert(entry.path().filename());
  }
  return names;
}

fs::path target_through_shown(const fs::path& hidden, const fs::path& name) {
  return hidden.filename() / kShown / name;
}

/// Makes `name` a symbolic link in one step, whatever it was.
bool replace_with_link(const fs::path& name, const fs::path& target, const fs::path& hidden) {
  const fs::path link = hidden / "link";
  return symlink(target.c_str(), link.c_str()) == 0 && std::rename(link.c_str(), name.c_str()) == 0;
}

/// Puts the new files in their places if the swap has been decided, or else the old ones. It can be cut short
/// anywhere and begun again. Returns false if it fails, with errno set.
bool settle(const fs::path& hidden) {
  std::error_code ignored;
  if (!is_directory(symlink_status(hidden, ignored))) return true;
  const fs::path shown = read_symlink(hidden / kShown, ignored);
  const bool decided = shown == kNewFiles || is_taken(hidden / kReplaced);
  const bool replaces = !is_empty(hidden / kOldFiles, ignored);
  for (const fs::path& name : swapped_names(hidden)) {
    const fs::path place = hidden.parent_path() / name;
    const fs::path file = hidden / (decided ? kNewFiles : kOldFiles) / name;
    // What the user has put there since, or taken away, stays so.
    const bool linked = read_symlink(place, ignored) == target_through_shown(hidden, name);
    if (!linked && (!shown.empty() || is_taken(place) || !is_taken(file))) continue;
    // If a file is renamed over another name, ext4 first sends it to the disk. It does not for an exchange.
    if (linked && renameat2(AT_FDCWD, file.c_str(), AT_FDCWD, place.c_str(), RENAME_EXCHANGE) == 0) {
      unlink(file.c_str());
    } else if ((is_taken(file) ? std::rename(file.c_str(), place.c_str()) : unlink(place.c_str())) != 0) {
      return false;
    }
  }
  if (replaces) flush_folder(hidden.parent_path());
  // Old files that outlasted the sign of the decision would be brought back.
  remove_all(hidden / kOldFiles, ignored);
  remove_all(hidden, ignored);
  return true;
}

}  // namespace

FileSwap::FileSwap(fs::path volume)
    : volume_(std::move(volume)), lock_(volume_), hidden_(swap_folder_for(volume_)) {
  require(settle(hidden_));
  for (const fs::path& folder : {hidden_, hidden_ / kOldFiles, incoming()}) make_folder(folder);
}

FileSwap::~FileSwap() { settle(hidden_); }

void FileSwap::recover(const fs::path& volume) {
  if (!is_taken(swap_folder_for(volume))) return;
  const FolderLock lock(volume);
  if (!settle(swap_folder_for(volume))) throw_cannot_write(volume);
}

fs::path FileSwap::incoming() const { return hidden_ / kNewFiles; }

void FileSwap::require(bool done) const {
  if (!done) throw_cannot_write(volume_);
}

bool FileSwap::link_old_files(std::span<const fs::path> old_files) const {
  // The user's own symbolic link might lead nowhere from the hidden folder.
  const auto keep = [&](const fs::path& file) {
    return !is_symlink(file) && link(file.c_str(), (hidden_ / kOldFiles / file.filename()).c_str()) == 0;
  };
  if (symlink(kOldFiles, (hidden_ / kShown).c_str()) != 0) return false;
  if (std::ranges::all_of(old_files, keep)) return true;
  for (const fs::path& file : old_files) fs::remove(hidden_ / kOldFiles / file.filename());
  fs::remove(hidden_ / kShown);
  return false;
}

void FileSwap::commit(std::span<const fs::path> old_files) {
  const fs::path folder = volume_.parent_path();
  // After a power cut, no step must be on the disk without those before it.
  const auto flush = [&] {
    if (old_files.empty()) return;
    for (const fs::path& each : {incoming(), hidden_ / kOldFiles, hidden_, folder}) flush_folder(each);
  };
  if (link_old_files(old_files)) {
    flush();
    for (const fs::path& name : swapped_names(hidden_))
      require(replace_with_link(folder / name, target_through_shown(hidden_, name), hidden_));
    flush();
    require(replace_with_link(hidden_ / kShown, kNewFiles, hidden_));
  } else {
    for (const fs::path& file : old_files)
      require(std::rename(file.c_str(), (hidden_ / kOldFiles / file.filename()).c_str()) == 0);
    flush();
    require(std::rename((hidden_ / kOldFiles).c_str(), (hidden_ / kReplaced).c_str()) == 0);
  }
  flush();
  require(settle(hidden_));
}

void FileSwap::commit_folder(const fs::path& whole) {
  if (!is_taken(volume_)) {
    require(std::rename(whole.c_str(), volume_.c_str()) == 0);
  } else if (renameat2(AT_FDCWD, whole.c_str(), AT_FDCWD, volume_.c_str(), RENAME_EXCHANGE) == 0) {
    flush_folder(volume_.parent_path());
  } else {
    // A network share has no exchange.
    require(std::rename(whole.c_str(), (incoming() / volume_.filename()).c_str()) == 0);
    commit(std::span(&volume_, 1));
  }
}

}  // namespace recon::io
