#pragma once

// From a position to the address of its value, in as few instructions as will do.

namespace recon::gpu {

/// 2^23. Added to a position and rounded down, it leaves the floor in the low bits.
inline constexpr float kWholeMagic = 8388608.0F;
inline constexpr unsigned kWholeMagicBits = 0x4B000000U;
inline constexpr unsigned kAllLanes = ~0U;

/// `base + index` in one instruction. If it may look into `base`, the compiler regroups the sum into five.
__device__ inline const float* displaced(const float* base, unsigned index) {
  asm("" : "+l"(base));
  return base + index;
}

struct Cell {
  unsigned whole;  ///< with kWholeMagicBits
  float part;

  __device__ static Cell at(float position) {
    const float magic = __fadd_rd(position, kWholeMagic);
    return {__float_as_uint(magic), position - (magic - kWholeMagic)};
  }
  /// A share outside 0 to 1 meets the border.
  __device__ static Cell at_share(float share, float count) {
    const float magic = __fmaf_rd(__saturatef(share), count, kWholeMagic);
    return {__float_as_uint(magic), fmaf(__saturatef(share), count, kWholeMagic - magic)};
  }
};

/// `near` and `far` lie a step of `a` apart, and their neighbours along b `across` further on.
__device__ inline float bilinear(const float* near, const float* far, unsigned across, Cell a, Cell b) {
  const float low = fmaf(a.part, __ldg(far) - __ldg(near), __ldg(near));
  const float high = fmaf(a.part, __ldg(far + across) - __ldg(near + across), __ldg(near + across));
  return fmaf(b.part, high - low, low);
}

__device__ inline float quick_inverse(float value) {
  float inverse = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(value));
  return inverse;
}

}  // namespace recon::gpu
