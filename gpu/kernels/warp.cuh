#pragma once

namespace recon::gpu {

inline constexpr unsigned kAllLanes = ~0U;

/// The whole warp must call these.
__device__ inline bool in_any_lane(bool holds) { return __any_sync(kAllLanes, static_cast<int>(holds)) != 0; }
__device__ inline bool in_all_lanes(bool holds) {
  return __all_sync(kAllLanes, static_cast<int>(holds)) != 0;
}

}  // namespace recon::gpu
