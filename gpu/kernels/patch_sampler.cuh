#pragma once

// This is the inner loop. Its speed is limited by the number of instructions, so each one counts.

#include "gpu/kernels/patch.cuh"

namespace recon::gpu {

/// The sums in registers are the voxels times this, which keeps every weight below 1. A power of two changes
/// no bit.
inline constexpr float kSumScale = kLeastPatchDepth * kLeastPatchDepth;

/// Converts to a fixed-point number with 24 bits after the point.
__device__ inline unsigned fixed_point(float value) { return __float2uint_rn(value * 0x1p24F); }

/// This says where a line of voxels crosses a patch.
template <int Pitch>
class PatchLine {
 public:
  /// A place is a row of the patch, and how far a voxel lies beyond it.
  struct Place {
    unsigned address;
    float weighted_fraction;
  };

  /// `patch` is a shared_address(), and `hit` is in its coordinates.
  __device__ PatchLine(unsigned patch, const Hit& hit)
      : step_(hit.v_step), fixed_v_(fixed_point(hit.v)), fixed_step_(fixed_point(hit.v_step)) {
    // The left column's share goes into the weight, so that one multiply-add blends the two.
    const Cell column = Cell::at(hit.u);
    const float left_share = 1 - column.part;
    right_ratio_ = column.part * reciprocal(left_share);
    weight_ = hit.weight * kSumScale * left_share;
    fraction_weight_ = weight_ * 0x1p125F;
    address_ = patch + (column.whole - kWholeMagicBits) * kCellBytes;
  }

  [[nodiscard]] __device__ float step() const { return step_; }
  [[nodiscard]] __device__ float weight() const { return weight_; }

  /// The row is the top byte of a fixed-point number, which one dot product takes to an address. The other
  /// 24 bits, read as a float, are exactly the fraction times 2^-125.
  [[nodiscard]] __device__ __forceinline__ Place place(unsigned voxel) const {
    const unsigned v = fixed_v_ + voxel * fixed_step_;
    return {__dp2a_hi(kRowBytes << 16, v, address_), __uint_as_float(v & 0xFFFFFF) * fraction_weight_};
  }

  /// Returns the blend of the two columns, some rows after a place. It still lacks the weight.
  [[nodiscard]] __device__ __forceinline__ float row(Place from, unsigned rows) const {
    const unsigned left = from.address + rows * kRowBytes;
    return fmaf(right_ratio_, load(left + kCellBytes), load(left));
  }

 private:
  static constexpr unsigned kRowBytes = Pitch * kCellBytes;

  static __device__ __forceinline__ float load(unsigned address) {
    float value = 0;
    asm volatile("ld.shared.f32 %0, [%1];" : "=f"(value) : "r"(address));
    return value;
  }

  float step_;
  unsigned fixed_v_;
  unsigned fixed_step_;
  unsigned address_ = 0;
  float right_ratio_ = 0;
  float weight_ = 0;
  float fraction_weight_ = 0;
};

/// Adds a run of neighbours along z. They share most of their rows, so each row is loaded, and its two
/// columns blended, only once. `Rows` are the whole parts of one step between rows, of two steps, and so on.
/// They are known when compiling, so each row has its own register. With none, it adds single voxels at any
/// step.
template <int... Rows>
class PatchSampler {
 public:
  static constexpr int kRun = 1 + sizeof...(Rows);

  template <class Line>
  __device__ explicit PatchSampler(const Line& line) {
    constexpr std::array<int, kRun> kRows{0, Rows...};
#pragma unroll
    for (int n = 1; n < kRun; ++n) {
      offsets_[n] =
          line.weight() * fmaf(static_cast<float>(n), line.step(), static_cast<float>(-1 - kRows[n]));
    }
  }

  template <class Line>
  __device__ __forceinline__ void add_run(const Line& line, int first, float* sums) const {
    constexpr std::array<int, kRun> kRows{0, Rows...};
    constexpr int kLoaded = kRun == 1 ? 2 : kRows.back() + 3;
    const auto place = line.place(first);
    std::array<float, kLoaded> rows{};
#pragma unroll
    for (int n = 0; n < kLoaded; ++n) rows[n] = line.row(place, n);

    const float fraction = place.weighted_fraction;
    sums[first] = fmaf(fraction, rows[1] - rows[0], fmaf(line.weight(), rows[0], sums[first]));
#pragma unroll
    for (int n = 1; n < kRun; ++n) {
      // The voxel is less than one row from this one. The side that is not needed gets a weight of exactly
      // zero.
      const float* row = &rows[kRows[n] + 1];
      float sum = fmaf(line.weight(), row[0], sums[first + n]);
      sum = fmaf(__saturatef(fraction + offsets_[n]), row[1] - row[0], sum);
      sums[first + n] = fmaf(-__saturatef(-fraction - offsets_[n]), row[0] - row[-1], sum);
    }
  }

 private:
  std::array<float, kRun> offsets_{};
};

}  // namespace recon::gpu
