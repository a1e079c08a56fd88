#pragma once

#include "gpu/runtime/launch.hpp"
#include "recon/geometry/volume_grid.hpp"
#include "recon/volume/statistics.hpp"
#include "recon/volume/value_scale.hpp"

namespace recon::gpu {

/// The device gathers a slab's statistics here, by integer atomics alone. All zero bytes mean no voxel.
struct SlabCounts {
  unsigned int max_key;      ///< A key rises with the value.
  unsigned int not_min_key;  ///< It is inverted, so that it too is a maximum.
  unsigned long long not_finite;
  std::array<unsigned long long, kHistogramBins> histogram;

  [[nodiscard]] Statistics statistics() const;
};

/// Sets the voxels outside the mask to air, and scales and counts the others.
struct FinishJob {
  float* slab = nullptr;
  const VoxelRun* mask = nullptr;  ///< If this is null, the voxels that hold `unseen` are outside.
  Index lines = 0;
  int width = 0;
  SlabCounts* counts = nullptr;
  ValueScale scale;
  float unseen = 0;
};

void preload_finish_kernel();
void launch_finish(const Launcher& launcher, const FinishJob& job);

}  // namespace recon::gpu
