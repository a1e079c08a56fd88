#pragma once

#include <vector>

#include "recon/core/threads.hpp"
#include "recon/geometry/volume_grid.hpp"
#include "recon/volume/hash.hpp"
#include "recon/volume/sink.hpp"

namespace recon {

/// Told the digests of slices once they are written.
using DigestObserver = std::function<void(Range slices, std::span<const Digest> digests)>;

/// Hashes what passes through to another sink, while that writes it.
class HashingSink final : public VolumeSink {
 public:
  HashingSink(const VolumeGrid& grid, VolumeSink& next, int threads, DigestObserver observer = {});

  void write(Range slices, std::span<const float> voxels) override;

  /// Throws ResultError if a slice never came.
  [[nodiscard]] std::string hash() const { return volume_hash(digests_); }
  /// Of the slices that came.
  [[nodiscard]] bool all_zero() const { return all_zero_; }
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  Index slice_voxels_;
  VolumeSink* next_;
  Threads threads_;
  std::vector<Digest> digests_;
  DigestObserver observer_;
  bool all_zero_ = true;
  double seconds_ = 0;
};

}  // namespace recon
