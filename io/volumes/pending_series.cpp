#include "io/volumes/pending_series.hpp"

#include "io/system/file_swap.hpp"
#include "io/system/pending_file.hpp"
#include "io/system/replacement.hpp"
#include "io/volumes/own_files.hpp"

namespace recon::io {

PendingSeries::PendingSeries(VolumeName name, bool replace) : name_(std::move(name)), replace_(replace) {
  std::ignore = files_to_replace();
  made_folder_ = make_folder(name_.path().parent_path());
  require_name_fits(name_.slice_file(0));
  hidden_ = std::make_unique<HiddenFolder>(name_.path());
}

PendingSeries::~PendingSeries() {
  hidden_.reset();
  std::error_code ignored;
  if (made_folder_) remove(name_.path().parent_path(), ignored);  // This fails unless it is empty.
}

std::vector<std::filesystem::path> PendingSeries::files_to_replace() const {
  // Projections are numbered just like slices, and cannot be made again.
  auto taken = name_.existing_files();
  for (const auto& file : taken) {
    if (made_by_recon(file) == OwnFile::none)
      throw InputError("{} is no slice that recon wrote, so it is never replaced. Choose another name",
                       file.string());
  }
  if (!replace_ && !taken.empty()) throw_taken(taken.front());
  return taken;
}

void PendingSeries::prepare(Index slices) {
  if (prepared_) return;
  const auto old_files = name_.existing_files();
  if (old_files.empty()) return;
  // The disk gets all the slices before the first is waited for.
  for (Index k = 0; k < slices; ++k) begin_flush(open_for_update(working_path(k)));
  for (Index k = 0; k < slices; ++k) {
    const Descriptor file = open_for_update(working_path(k));
    copy_permissions(is_taken(name_.slice_file(k)) ? name_.slice_file(k) : old_files.front(), file);
    if (!flush_to_disk(file)) throw_cannot_write(name_.slice_file(k));
  }
  prepared_ = true;
}

void PendingSeries::publish(Index slices) {
  prepare(slices);
  FileSwap swap(name_.path());
  const auto old_files = files_to_replace();
  std::error_code ignored;
  permissions(hidden_->path(), status(swap.incoming()).permissions(), ignored);
  remove(swap.incoming());
  if (std::rename(hidden_->path().c_str(), swap.incoming().c_str()) != 0) throw_cannot_write(name_.path());
  swap.commit(old_files);
}

}  // namespace recon::io
