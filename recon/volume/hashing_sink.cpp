#include "recon/volume/hashing_sink.hpp"

#include "recon/core/stopwatch.hpp"

namespace recon {

HashingSink::HashingSink(const VolumeGrid& grid, VolumeSink& next, int threads, DigestObserver observer)
    : slice_voxels_(grid.slice_voxels()),
      next_(&next),
      threads_(threads),
      digests_(grid.size[2]),
      observer_(std::move(observer)) {}

void HashingSink::write(Range slices, std::span<const float> voxels) {
  const Stopwatch watch;
  threads_.for_each(1 + slices.size(), [&](Index item) {
    if (item == 0) {
      next_->write(slices, voxels);
    } else {
      digests_[slices.begin + item - 1] =
          slice_digest(voxels.subspan((item - 1) * slice_voxels_, slice_voxels_));
    }
  });
  all_zero_ = all_zero_ && std::ranges::all_of(voxels, [](float value) { return value == 0; });
  if (observer_) observer_(slices, std::span(digests_).subspan(slices.begin, slices.size()));
  seconds_ += watch.seconds();
}

}  // namespace recon
