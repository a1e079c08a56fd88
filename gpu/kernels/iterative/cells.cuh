#pragma once

// From a position to the address of its value, in as few instructions as will do.

#include "gpu/kernels/quick_math.cuh"

namespace recon::gpu {

inline constexpr unsigned kAllLanes = ~0U;

/// `base + index` in one instruction. If it may look into `base`, the compiler regroups the sum into five.
__device__ inline const float* displaced(const float* base, unsigned index) {
  asm("" : "+l"(base));
  return base + index;
}

/// `near` and `far` lie a step of `a` apart, and their neighbours along b `across` further on.
__device__ inline float bilinear(const float* near, const float* far, unsigned across, Cell a, Cell b) {
  const float low = fmaf(a.part, __ldg(far) - __ldg(near), __ldg(near));
  const float high = fmaf(a.part, __ldg(far + across) - __ldg(near + across), __ldg(near + across));
  return fmaf(b.part, high - low, low);
}

}  // namespace recon::gpu
