#pragma once

// How one line of voxels along z takes its values from one filtered view.

#include "gpu/kernels/backproject.hpp"

namespace recon::gpu {

/// Where a voxel meets the upright detector.
struct Hit {
  float depth;
  float weight;
  float u;
  float v;
  float v_step;  ///< to the next voxel along z
};

/// `at` is counted from the middle of the grid.
__device__ inline Hit project(const BackprojectJob& job, const ViewMatrix& m, float3 at) {
  const float depth = fmaf(m.wx, at.x, fmaf(m.wy, at.y, m.w0));
  const float inverse = __fdividef(1, depth);
  const float u = fmaf(m.ux, at.x, fmaf(m.uy, at.y, m.u0));
  const float v = fmaf(m.vx, at.x, fmaf(m.vy, at.y, fmaf(m.vz, at.z, m.v0)));
  return {depth, inverse * inverse, fmaf(u, inverse, 0.5F * static_cast<float>(job.columns - 1)),
          fmaf(v, inverse, 0.5F * static_cast<float>(job.rows - 1)), m.vz * inverse};
}

/// Splits a number from 0 to 2^23 without the slow conversion unit: adding 2^23 and rounding down leaves the
/// floor in the low bits.
struct Floor {
  static constexpr float kShift = 8388608;
  static constexpr unsigned kShiftBits = 0x4B000000;

  unsigned shifted_bits = 0;  ///< the floor, plus kShiftBits
  float fraction = 0;

  __device__ explicit Floor(float value) {
    const float shifted = __fadd_rd(value, kShift);
    shifted_bits = __float_as_uint(shifted);
    fraction = value - (shifted - kShift);
  }
};

/// Reads a view in global memory, as zero outside its band. Right for any geometry.
class GlobalSampler {
 public:
  __device__ GlobalSampler(const BackprojectJob& job, int view, const Hit& hit) : filtered_(&job.filtered) {
    const float u = fminf(fmaxf(hit.u, -1), static_cast<float>(job.columns));
    // The pair that is read always lies inside the row; at the edges, the weights make up for the shift.
    const int left = min(max(__float2int_rd(u), 0), job.columns - 2);
    const float weight = hit.depth >= kLeastDepth ? hit.weight : 0;
    const auto weight_of = [&](int at) {
      return weight * __saturatef(1 - fabsf(u - static_cast<float>(at)));
    };
    left_weight_ = weight_of(left);
    right_weight_ = weight_of(left + 1);
    cells_ = job.filtered.cells + view * job.filtered.view_stride + left;
  }

  [[nodiscard]] __device__ float at(float v) const {
    const Floor row(fminf(fmaxf(v + 2, 0), 1e6F));
    const unsigned band_row = row.shifted_bits - (Floor::kShiftBits + 2 + filtered_->first_row);
    const float below = blend(band_row);
    return fmaf(row.fraction, blend(band_row + 1) - below, below);
  }

 private:
  [[nodiscard]] __device__ float blend(unsigned band_row) const {
    const bool inside = band_row < static_cast<unsigned>(filtered_->rows);
    const unsigned offset = inside ? band_row * filtered_->pitch : 0;
    const float value =
        fmaf(right_weight_, __ldg(cells_ + offset + 1), left_weight_ * __ldg(cells_ + offset));
    return inside ? value : 0;
  }

  const FilteredViews* filtered_;
  const float* cells_ = nullptr;
  float left_weight_ = 0;
  float right_weight_ = 0;
};

/// A patch is the part of a view that a tile meets, copied to shared memory. With 12 banks from row to row,
/// the few rows and dozen columns that a warp reads at once fall into different banks.
inline constexpr int kPatchPitch = 44;
inline constexpr int kPatchRows = 128;

/// Reads a patch, four voxels at a time. Shared memory's bandwidth is the limit of this kernel, and four
/// neighbours along z share most of their rows: each row is loaded, and its two columns blended, only once.
/// Rows`n` is the whole part of n steps between rows. It is known when compiling, so each row has its own
/// register.
template <int Rows1, int Rows2, int Rows3>
class PatchSampler {
 public:
  /// `hit` is in the patch's coordinates.
  __device__ PatchSampler(const float* patch, const Hit& hit)
      : v_(hit.v),
        v_step_(hit.v_step),
        offsets_{v_step_ - (1 + Rows1), fmaf(2, v_step_, -1 - Rows2), fmaf(3, v_step_, -1 - Rows3)} {
    const Floor column(hit.u);
    right_weight_ = hit.weight * column.fraction;
    left_weight_ = hit.weight - right_weight_;
    // Modulo 2^32, so that one multiply-add takes a row's shifted bits to its address.
    address_ = static_cast<unsigned>(__cvta_generic_to_shared(patch)) + column.shifted_bits * kCellBytes -
               Floor::kShiftBits * (kCellBytes + kRowBytes);
    asm("" : "+r"(address_));  // or the compiler takes the sum apart again
  }

  /// Adds voxels `first` to `first` + 3 of the line.
  __device__ __forceinline__ void add_four(int first, float* sums) const {
    const Floor row(fmaf(static_cast<float>(first), v_step_, v_));
    const unsigned address = row.shifted_bits * kRowBytes + address_;

    std::array<float, Rows3 + 3> rows{};
#pragma unroll
    for (unsigned n = 0; n < Rows3 + 3; ++n) {
      const unsigned left = address + n * kRowBytes;
      rows[n] = fmaf(right_weight_, load(left + kCellBytes), left_weight_ * load(left));
    }
    sums[first] += fmaf(row.fraction, rows[1] - rows[0], rows[0]);
    sums[first + 1] = add_near(sums[first + 1], &rows[Rows1 + 1], row.fraction, offsets_[0]);
    sums[first + 2] = add_near(sums[first + 2], &rows[Rows2 + 1], row.fraction, offsets_[1]);
    sums[first + 3] = add_near(sums[first + 3], &rows[Rows3 + 1], row.fraction, offsets_[2]);
  }

 private:
  static constexpr unsigned kCellBytes = sizeof(float);
  static constexpr unsigned kRowBytes = kPatchPitch * kCellBytes;

  /// Through a pointer, each load would cost an addition as well.
  static __device__ __forceinline__ float load(unsigned address) {
    float value = 0;
    asm volatile("ld.shared.f32 %0, [%1];" : "=f"(value) : "r"(address));
    return value;
  }

  /// Interpolates at `fraction` + `offset` rows from `row`, which is less than one row either way. The side
  /// that is not needed gets a weight of exactly zero.
  static __device__ __forceinline__ float add_near(float sum, const float* row, float fraction,
                                                   float offset) {
    sum = fmaf(__saturatef(fraction + offset), row[1] - row[0], sum + row[0]);
    return fmaf(-__saturatef(-fraction - offset), row[0] - row[-1], sum);
  }

  float v_;
  float v_step_;
  std::array<float, 3> offsets_;
  unsigned address_ = 0;
  float left_weight_ = 0;
  float right_weight_ = 0;
};

}  // namespace recon::gpu
