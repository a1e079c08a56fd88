#pragma once

// These functions get from a position to its value in as few instructions as possible.

#include "gpu/kernels/quick_math.cuh"

namespace recon::gpu {

inline constexpr unsigned kAllLanes = ~0U;

/// Computes `base + index` in one instruction. If the compiler could see into `base`, it would use five.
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
