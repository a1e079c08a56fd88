#include "io/system/hidden_folder.hpp"

#include "io/system/locks.hpp"
#include "io/system/pending_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {

HiddenFolder::HiddenFolder(std::filesystem::path output)
    : output_(std::move(output)), hidden_(output_.parent_path() / (hidden_prefix_for(output_) + "series")) {
  const FolderLock folder_lock(output_);
  make_folder(hidden_);
  lock_ = open_lock_file(hidden_ / "lock");
  if (lock_.get() < 0 || is_symlink(hidden_)) throw_cannot_write(output_);
  if (!take_lock(lock_))
    throw InputError("another run is writing {}. Wait for it, or choose another name", output_.string());
  remove_all(path());
  make_folder(path());
  using std::filesystem::perms;
  std::error_code ignored;
  permissions(path(), perms::group_all | perms::others_all, std::filesystem::perm_options::remove, ignored);
}

HiddenFolder::~HiddenFolder() {
  const FolderLock folder_lock(output_);
  lock_ = Descriptor();  // A network share does not delete a file that is open.
  std::error_code ignored;
  remove_all(hidden_, ignored);
}

}  // namespace recon::io
