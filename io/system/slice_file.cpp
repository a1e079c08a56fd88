#include "io/system/slice_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "io/system/pending_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {

SliceFile::SliceFile(SlicePlace place)
    : place_(std::move(place)),
      reading_(open(place_.path.c_str(), O_RDONLY | O_CLOEXEC)),
      writing_(open(place_.path.c_str(), O_WRONLY | O_CLOEXEC)) {
  if (reading_.get() >= 0 && writing_.get() >= 0) return;
  if (errno != ENOENT) throw_cannot_write(place_.path);
  throw ResourceError(
      "the unfinished volume is not in {}. The output must go to a folder that all nodes share, and stay "
      "there",
      place_.path.parent_path().string());
}

void SliceFile::write(Range slices, std::span<const float> voxels) {
  if (!write_all(writing_, place_.offset_of(slices.begin), std::as_bytes(voxels)))
    throw_cannot_write(place_.path);
}

void SliceFile::read(Index slice, std::span<float> voxels) const {
  const auto bytes = std::as_writable_bytes(voxels);
  if (const Index count = read_all(reading_, place_.offset_of(slice), bytes); count < std::ssize(bytes)) {
    throw ResourceError("cannot read slice {} back from {}: {}", slice, place_.path.string(),
                        count < 0 ? last_system_error() : "the file ends too soon");
  }
}

void SliceFile::synchronize() const {
  if (fdatasync(writing_.get()) != 0 && errno != EINVAL) throw_cannot_write(place_.path);
  posix_fadvise(reading_.get(), 0, 0, POSIX_FADV_DONTNEED);
}

}  // namespace recon::io
