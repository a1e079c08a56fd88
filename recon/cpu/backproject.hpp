#pragma once

#include <functional>
#include <span>
#include <stop_token>

#include "recon/core/simd_level.hpp"
#include "recon/core/threads.hpp"
#include "recon/cpu/filtered_store.hpp"
#include "recon/projectors/filtered/spec.hpp"

namespace recon::cpu {

/// This holds a slab's voxels, x fastest, and the mask that says which are kept.
struct SlabVoxels {
  Range slices;
  Index first_view;  ///< This one starts the sums.
  std::span<float> values;
  std::span<const VoxelRun> mask;
};

/// Returns the memory that one worker holds while it back-projects.
Index backproject_worker_bytes();

/// Adds views to the slab, tile by tile. Tiles that the mask drops whole are left as
/// they are. Returns the number of updates.
Index backproject(SimdLevel level, const FbpSpec& spec, const FilteredStore& store, Range views,
                  const SlabVoxels& slab, const Threads& threads, const std::stop_token& stop,
                  const std::function<void(double)>& advance);

}  // namespace recon::cpu
