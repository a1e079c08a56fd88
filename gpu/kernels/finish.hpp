#pragma once

#include "gpu/runtime/launch.hpp"
#include "recon/geometry/volume_grid.hpp"
#include "recon/volume/statistics.hpp"
#include "recon/volume/value_scale.hpp"

namespace recon::gpu {

/// A slab's statistics as the device gathers them, by integer atomics alone. All zero bytes means no voxel.
struct SlabCounts {
  unsigned int max_key;      ///< a key rises with the value
  unsigned int not_min_key;  ///< inverted, so that it too is a maximum
  unsigned long long not_finite;
  std::array<unsigned long long, kHistogramBins> histogram;

  [[nodiscard]] Statistics statistics() const;
};

/// Sets the voxels outside the mask to air, and scales and counts the others.
struct FinishJob {
  float* slab = nullptr;
  const VoxelRun* mask = nullptr;
  Index lines = 0;
  int width = 0;
  SlabCounts* counts = nullptr;
  ValueScale scale;
};

void preload_finish_kernel();
void launch_finish(const Launcher& launcher, const FinishJob& job);

}  // namespace recon::gpu
