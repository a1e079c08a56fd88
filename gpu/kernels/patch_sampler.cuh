#pragma once

// This is the inner loop. Its speed is limited by the number of instructions, so each one counts.

#include "gpu/kernels/patch.cuh"

namespace recon::gpu {

/// A fixed-point fraction, read as the bits of a float, is exactly its value divided by this.
inline constexpr float kFractionScale = 0x1p125F;

/// This says where a line of voxels crosses a patch.
template <int Pitch>
class PatchLine {
 public:
  /// A place is a row of the patch, and how far a voxel lies beyond it.
  struct Place {
    unsigned address;
    float fraction;  ///< It lacks kFractionScale.
  };

  /// `patch` is a shared_address(). The tile starts `slices` above the middle slice. The rows are those of
  /// LineRows, of which 32 bits are enough within a patch.
  __device__ PatchLine(unsigned patch, const PatchView& view, float2 line, int slices, Falloff falloff) {
    const LineHit<float> hit = line_hit(view.matrix, line.x, line.y);
    columns_ = column_pair(hit, falloff);
    step_ = static_cast<unsigned>(hit.v_step * kOneRow);
    first_ = static_cast<unsigned>(fixed_point(hit.v)) + view.row_shift + slices * step_;
    address_ = patch + (__float_as_uint(columns_.rounded) + view.column_shift) * kCellBytes;
  }

  [[nodiscard]] __device__ unsigned step() const { return step_; }
  [[nodiscard]] __device__ float weight() const { return columns_.weight; }

  /// The row is the top byte of a fixed-point number, which one dot product takes to an address.
  [[nodiscard]] __device__ __forceinline__ Place place(unsigned voxel) const {
    const unsigned v = first_ + voxel * step_;
    return {__dp2a_hi(kRowBytes << 16, v, address_), __uint_as_float(v & kRowFraction)};
  }

  /// Returns the blend of the two columns, some rows after a place. It still lacks the weight.
  [[nodiscard]] __device__ __forceinline__ float row(Place from, unsigned rows) const {
    const unsigned left = from.address + rows * kRowBytes;
    return blend_columns(load(left), load(left + kCellBytes), columns_.right_ratio);
  }

 private:
  static constexpr unsigned kRowBytes = Pitch * kCellBytes;

  static __device__ __forceinline__ float load(unsigned address) {
    float value = 0;
    asm volatile("ld.shared.f32 %0, [%1];" : "=f"(value) : "r"(address));
    return value;
  }

  ColumnPair<float> columns_{};
  unsigned step_ = 0;
  unsigned first_ = 0;
  unsigned address_ = 0;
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
#pragma unroll
    for (int n = 1; n < kRun; ++n)
      offsets_[n] = fused(__uint_as_float(n * line.step() & kRowFraction), kFractionScale, -1);
  }

  template <class Line>
  __device__ __forceinline__ void add_run(const Line& line, int first, float* sums) const {
    constexpr std::array<int, kRun> kRows{0, Rows...};
    constexpr int kLoaded = kRun == 1 ? 2 : kRows.back() + 3;
    const auto place = line.place(first);
    std::array<float, kLoaded> rows{};
#pragma unroll
    for (int n = 0; n < kLoaded; ++n) rows[n] = line.row(place, n);

    sums[first] =
        fused(line.weight(), fused(fused(place.fraction, kFractionScale, -1), rows[1] - rows[0], rows[1]),
              sums[first]);
#pragma unroll
    for (int n = 1; n < kRun; ++n) {
      // This is add_between_rows() with no choice to make. The voxel is less than one row from this one, and
      // the side that is not needed gets a share of exactly zero.
      const float* row = &rows[kRows[n] + 1];
      const float above = __saturatef(fused(place.fraction, kFractionScale, offsets_[n]));
      const float below = __saturatef(fused(place.fraction, -kFractionScale, -offsets_[n]));
      const float value = fused(-below, row[0] - row[-1], fused(above, row[1] - row[0], row[0]));
      sums[first + n] = fused(line.weight(), value, sums[first + n]);
    }
  }

 private:
  std::array<float, kRun> offsets_{};
};

}  // namespace recon::gpu
