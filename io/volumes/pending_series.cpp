#include "io/volumes/pending_series.hpp"

#include <fcntl.h>

#include <fstream>

#include "io/output/pending_file.hpp"

namespace recon::io {

PendingSeries::PendingSeries(VolumeName name, bool replace)
    : name_(std::move(name)),
      replace_(replace),
      hidden_(name_.path().parent_path() / (hidden_prefix_for(name_.path()) + "series")) {
  require_free();
  made_folder_ = make_folder(name_.path().parent_path());
  make_folder(hidden_);
  lock_ = Descriptor(open(hidden_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (lock_.get() < 0) throw_cannot_write(name_.path());
  if (!take_lock(lock_))
    throw InputError("another run is writing {}. Wait for it, or choose another name", name_.path().string());
}

PendingSeries::~PendingSeries() {
  std::error_code ignored;
  remove_all(hidden_, ignored);
  if (made_folder_) remove(hidden_.parent_path(), ignored);  // only if it is empty
}

void PendingSeries::require_free() const {
  if (const auto taken = name_.existing_files(); !replace_ && !taken.empty()) throw_taken(taken.front());
}

void PendingSeries::write(Index slice, std::string_view bytes) const {
  std::ofstream file(working_path(slice), std::ios::binary);
  file << bytes;
  file.close();
  if (!file) throw_cannot_write(name_.slice_file(slice));
}

void PendingSeries::publish(Index slices) {
  require_free();
  // The old files go first, so that an interruption leaves a short series and never a mixed one.
  for (const auto& old : name_.existing_files()) {
    if (std::remove(old.c_str()) != 0) throw_cannot_write(old);
  }
  for (Index k = 0; k < slices; ++k) {
    if (std::rename(working_path(k).c_str(), name_.slice_file(k).c_str()) != 0)
      throw_cannot_write(name_.slice_file(k));
  }
}

}  // namespace recon::io
