#pragma once

// These functions compute floors and reciprocals without the GPU's slow units.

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
  __device__ static Cell at_share(float share, float count) {
    const float magic = __fmaf_rd(__saturatef(share), count, kWholeMagic);
    return {__float_as_uint(magic), fmaf(__saturatef(share), count, kWholeMagic - magic)};
  }
};

/// The result is exact to one unit in the last place, for a number that is neither huge nor tiny.
__device__ inline float reciprocal(float value) {
  float result = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(value));
  return result;
}

}  // namespace recon::gpu
