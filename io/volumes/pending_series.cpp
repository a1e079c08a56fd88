#include "io/volumes/pending_series.hpp"

#include <fcntl.h>

#include <fstream>

#include "io/containers/dicom_header.hpp"
#include "io/images/image_file.hpp"
#include "io/output/pending_file.hpp"

namespace recon::io {
namespace {

bool is_own_slice(const std::filesystem::path& file, VolumeFormat format) {
  constexpr DicomTag kModelName = 0x0008'1090;
  try {
    return format == VolumeFormat::dicom ? DicomHeader(file).text(kModelName) == "recon"
                                         : !open_image_file(file)->layout().field("recon_origin_mm").empty();
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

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
  // Projections are numbered just like slices, and cannot be made again.
  const auto taken = name_.existing_files();
  for (const auto& file : taken) {
    if (!is_own_slice(file, name_.format()))
      throw InputError("{} is no slice that recon wrote, so it is never replaced. Choose another name",
                       file.string());
  }
  if (!replace_ && !taken.empty()) throw_taken(taken.front());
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
