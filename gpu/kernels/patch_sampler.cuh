#pragma once

// This is the inner loop. Its speed is limited by the instructions and by the registers that they read, so
// each one counts.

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
    unsigned row;    ///< This is the row with its fraction, in fixed point.
  };

  /// The tile starts `slices` above the middle slice. The rows are those of LineRows, of which 32 bits are
  /// enough within a patch.
  __device__ PatchLine(const PatchView& view, float2 line, int slices, Falloff falloff) {
    const LineHit<float> hit = line_hit(view.matrix, line.x, line.y);
    columns_ = column_pair(hit, falloff);
    step_ = static_cast<unsigned>(hit.v_step);
    first_ = static_cast<unsigned>(static_cast<std::int64_t>(hit.v)) + view.row_shift + slices * step_;
    address_ = view.address + __float_as_uint(columns_.rounded) * kCellBytes;
  }

  [[nodiscard]] __device__ unsigned step() const { return step_; }
  [[nodiscard]] __device__ float weight() const { return columns_.weight; }

  /// The row is the top byte of a fixed-point number, which one dot product takes to an address.
  [[nodiscard]] __device__ __forceinline__ Place place(unsigned voxel) const {
    const unsigned v = first_ + voxel * step_;
    return {__dp2a_hi(kRowBytes << 16, v, address_), __uint_as_float(v & kRowFraction), v};
  }

  /// Returns the blend of the two columns, some rows after a place. It still lacks the weight.
  [[nodiscard]] __device__ __forceinline__ float row(Place from, unsigned rows) const {
    const unsigned left = from.address + rows * kRowBytes;
    return blend_columns(load_shared(left), load_shared(left + kCellBytes), columns_.right_ratio);
  }

 private:
  static constexpr unsigned kRowBytes = Pitch * kCellBytes;

  ColumnPair<float> columns_{};
  unsigned step_ = 0;
  unsigned first_ = 0;
  unsigned address_ = 0;
};

/// Near one row a step, each run has a row in common with the next, which need be loaded only once.
enum class RunOverlap : std::uint8_t {
  none,
  /// From 3/4 of a row up to 1, the next run starts at the fourth row of five, or else at the fifth.
  lends_last,
  /// From 1 row to 5/4, a run needs its sixth row only if the next run starts there.
  borrows_next
};

/// Adds runs of neighbours along z. They share most of their rows, so each row is loaded, and its two
/// columns blended, only once. `Rows` are the whole parts of one step between rows, of two steps, and so on.
/// They are known when compiling, so each row has its own register. With none, it adds single voxels at any
/// step.
template <RunOverlap Overlap, int... Rows>
class PatchSampler {
 public:
  template <class Line>
  __device__ explicit PatchSampler(const Line& line) {
#pragma unroll
    for (int n = 1; n < kRun; ++n)
      offsets_[n] = fused(__uint_as_float(n * line.step() & kRowFraction), kFractionScale, -1);
  }

  /// Adds `Count` voxels from `first` on.
  template <int Count, class Line>
  __device__ __forceinline__ void add_runs(const Line& line, int first, float* sums) const {
    std::array<float, kLoaded> rows{};
    typename Line::Place last{};
#pragma unroll
    for (int k = 0; k < Count; k += kRun) {
      const auto place = line.place(first + k);
      if (k == 0 || Overlap == RunOverlap::none) {
        rows[0] = line.row(place, 0);
      } else if constexpr (Overlap == RunOverlap::lends_last) {
        rows[0] = ((place.row ^ last.row) & kOneRow) != 0 ? rows[3] : rows[4];
      } else {
        rows[0] = rows.back();
      }
#pragma unroll
      for (int n = 1; n < kLoaded - 1; ++n) rows[n] = line.row(place, n);
      rows.back() = Overlap == RunOverlap::borrows_next && k + kRun < Count
                        ? line.row(line.place(first + k + kRun), 0)
                        : line.row(place, kLoaded - 1);
      add_run(line, place, rows, sums + first + k);
      last = place;
    }
  }

 private:
  static constexpr int kRun = 1 + sizeof...(Rows);
  static constexpr int kLoaded = kRun == 1 ? 2 : std::max({0, Rows...}) + 3;

  template <class Line>
  __device__ __forceinline__ void add_run(const Line& line, Line::Place place,
                                          const std::array<float, kLoaded>& rows, float* sums) const {
    constexpr std::array<int, kRun> kRows{0, Rows...};
    sums[0] = fused(line.weight(),
                    fused(fused(place.fraction, kFractionScale, -1), rows[1] - rows[0], rows[1]), sums[0]);
#pragma unroll
    for (int n = 1; n < kRun; ++n) {
      // This is add_between_rows(). The voxel is less than one row from this one.
      const float* row = &rows[kRows[n] + 1];
      const float offset = fused(place.fraction, kFractionScale, offsets_[n]);
      const float slope = if_negative(offset, row[0] - row[-1], row[1] - row[0]);
      sums[n] = fused(line.weight(), fused(offset, slope, row[0]), sums[n]);
    }
  }

  std::array<float, kRun> offsets_{};
};

}  // namespace recon::gpu
