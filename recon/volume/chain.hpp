#pragma once

// Every method's voxels reach their sink through this one chain: the value scale, the mask and the
// statistics, then the hash. A device may do the first three itself.

#include <mutex>

#include "recon/volume/sink.hpp"
#include "recon/volume/value_scale.hpp"

namespace recon {

/// Converts voxels that the mask keeps to the volume's unit, and counts them.
void finish_voxels(std::span<float> seen, ValueScale scale, Statistics& statistics);

struct VolumeSummary {
  std::string hash;
  std::vector<Digest> digests;
  Statistics statistics;  ///< These count the voxels that the mask kept.
  bool all_zero = false;

  /// Throws ResultError if the volume is empty or not finite.
  void require_plausible() const;
};

/// Several workers may call the chain at the same time.
class VolumeChain {
 public:
  /// The chain starts with what the sink has kept. The sink must outlive it.
  VolumeChain(const VolumeGrid& grid, ValueScale scale, VolumeSink& sink);

  [[nodiscard]] ValueScale scale() const { return scale_; }
  /// The `site` of finish() and deliver() must be this one or the host.
  [[nodiscard]] Site home() const { return sink_->home(); }
  [[nodiscard]] bool has(Index slice) const;

  /// Takes attenuation, in which voxels that hold `unseen` are to be air, through the whole chain. Returns
  /// their statistics, which must be added separately.
  [[nodiscard]] Statistics finish(Range slices, std::span<float> voxels, float unseen, const Threads& threads,
                                  const Site& site = {});
  /// Hashes voxels that a device has finished, and writes them.
  void deliver(Range slices, std::span<const float> voxels, const Threads& threads, const Site& site = {});
  void add(const Statistics& statistics);
  /// Records slices that have been written.
  void add(Range slices, std::span<const Digest> digests);

  /// Throws ResultError if a slice never came.
  [[nodiscard]] VolumeSummary summary() const;

 private:
  VolumeGrid grid_;
  ValueScale scale_;
  VolumeSink* sink_;
  std::mutex writing_;  // A write has a lock of its own, so that a stuck disk holds up no other process.
  mutable std::mutex mutex_;  // It guards all below, and the sink's digests.
  KeptSlices done_;
};

}  // namespace recon
