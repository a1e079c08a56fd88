#pragma once

// These functions get from a position to its value in as few instructions as possible.

#include "gpu/kernels/warp.cuh"
#include "recon/projectors/ray_math.hpp"

namespace recon::gpu {

/// This is 2^23. Adding it to a position and rounding down leaves the floor in the low bits.
inline constexpr float kWholeMagic = 8388608.0F;
inline constexpr unsigned kWholeMagicBits = 0x4B000000U;

/// A cell is a position from 0 to 2^23, split at its floor.
struct Cell {
  unsigned whole;  ///< This is the floor plus kWholeMagicBits.
  float part;

  __device__ static Cell at(float position) {
    const float magic = __fadd_rd(position, kWholeMagic);
    return {__float_as_uint(magic), position - (magic - kWholeMagic)};
  }
  /// A share outside 0 to 1 is clamped, and so lands on the border.
  __device__ static Cell at_share(float share, int pixels) {
    const auto count = static_cast<float>(pixels + 1);
    const float magic = __fmaf_rd(__saturatef(share), count, kWholeMagic);
    return {__float_as_uint(magic), fused(__saturatef(share), count, kWholeMagic - magic)};
  }
};

/// Computes `base + index` in one instruction. If the compiler could see into `base`, it would use five.
__device__ inline const float* displaced(const float* base, unsigned index) {
  asm("" : "+l"(base));
  return base + index;
}

/// The neighbours of `near` and `far` lie `across` further on.
__device__ inline Corners<float> corners(const float* near, const float* far, unsigned across) {
  return {__ldg(near), __ldg(near + across), __ldg(far), __ldg(far + across)};
}

}  // namespace recon::gpu
