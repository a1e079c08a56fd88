#include "io/volumes/pending_series.hpp"

#include <fcntl.h>

#include <fstream>
#include <ranges>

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
  // The old files go first, so that even SIGKILL leaves a short series and never a mixed one.
  std::vector<std::pair<std::filesystem::path, std::filesystem::path>> moves;
  for (const auto& old : name_.existing_files())
    moves.emplace_back(old, hidden_ / fmt::format("old{}", moves.size()));
  for (Index k = 0; k < slices; ++k) moves.emplace_back(working_path(k), name_.slice_file(k));
  for (auto move = moves.begin(); move != moves.end(); ++move) {
    if (std::rename(move->first.c_str(), move->second.c_str()) == 0) continue;
    const int cause = errno;
    for (const auto& [from, to] : std::views::reverse(std::span(moves.begin(), move)))
      std::rename(to.c_str(), from.c_str());
    errno = cause;
    throw_cannot_write(name_.path());
  }
}

}  // namespace recon::io
