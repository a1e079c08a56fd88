#include "recon/volume/chain.hpp"

#include "recon/core/error.hpp"

namespace recon {

void finish_voxels(std::span<float> seen, ValueScale scale, Statistics& statistics) {
  if (scale.converts())
    std::ranges::transform(seen, seen.begin(), [&](float value) { return scale.of(value); });
  statistics.add(seen);
}

void VolumeSummary::require_plausible() const {
  if (statistics.not_finite > 0) {
    throw ResultError(
        "{} voxels came out as NaN or infinity. Check the projections for huge values, and the device with "
        "'recon devices --test'",
        statistics.not_finite);
  }
  if (all_zero) {
    throw ResultError(
        "the volume came out empty: every voxel is zero. Check that the projections show the sample, and the "
        "device with 'recon devices --test'");
  }
}

VolumeChain::VolumeChain(const VolumeGrid& grid, ValueScale scale, VolumeSink& sink)
    : grid_(grid), scale_(scale), sink_(&sink) {
  if (const KeptSlices* kept = sink.kept_slices()) done_ = *kept;
  done_.digests.resize(grid.size[2]);
}

bool VolumeChain::has(Index slice) const {
  const std::scoped_lock lock(mutex_);
  return done_.digests[slice] != Digest{};
}

Statistics VolumeChain::finish(Range slices, std::span<float> voxels, float unseen, const Threads& threads,
                               const Site& site) {
  const Index width = grid_.size[0];
  if (GpuQueue* gpu = site.gpu()) {
    const Statistics counted = gpu->finish(voxels, width, unseen, scale_);
    deliver(slices, voxels, threads, site);
    return counted;
  }
  std::vector<Statistics> parts(threads.count());
  threads.for_each(std::ssize(voxels) / width, [&](Index number) {
    const std::span line = voxels.subspan(number * width, width);
    for (auto first = line.begin(); first != line.end();) {
      const auto end = std::find(first, line.end(), unseen);
      finish_voxels({first, end}, scale_, parts[Threads::worker()]);
      first = end;
      if (first != line.end()) *first++ = scale_.air;
    }
  });
  deliver(slices, voxels, threads);
  Statistics all;
  for (const Statistics& part : parts) all.merge(part);
  return all;
}

void VolumeChain::deliver(Range slices, std::span<const float> voxels, const Threads& threads,
                          const Site& site) {
  const bool on_host = site.gpu() == nullptr;
  std::vector<Digest> digests =
      on_host ? std::vector<Digest>(slices.size()) : slice_digests(site, voxels, slices.size());
  threads.for_each(1 + (on_host ? slices.size() : 0), [&](Index item) {
    if (item == 0) {
      const std::scoped_lock lock(writing_);
      sink_->write(slices, voxels);
    } else {
      digests[item - 1] =
          slice_digest(voxels.subspan((item - 1) * grid_.slice_voxels(), grid_.slice_voxels()));
    }
  });
  add(slices, digests);
}

void VolumeChain::add(const Statistics& statistics) {
  const std::scoped_lock lock(mutex_);
  done_.statistics.merge(statistics);
}

void VolumeChain::add(Range slices, std::span<const Digest> digests) {
  const std::scoped_lock lock(mutex_);
  std::ranges::copy(digests, done_.digests.begin() + slices.begin);
  sink_->note_digests(slices, digests);
}

VolumeSummary VolumeChain::summary() const {
  const std::scoped_lock lock(mutex_);
  const auto& [digests, statistics] = done_;
  const float zero = scale_.of(0);
  const bool counted_zeros = statistics.not_finite == 0 && statistics.min >= zero && statistics.max <= zero;
  // A faulty device may count sound voxels, and still deliver zeros.
  const bool delivered_zeros = std::ranges::count(digests, digests.front()) == std::ssize(digests) &&
                               digests.front() == slice_digest(std::vector<float>(grid_.slice_voxels()));
  return {volume_hash(digests), digests, statistics, counted_zeros || delivered_zeros};
}

}  // namespace recon
