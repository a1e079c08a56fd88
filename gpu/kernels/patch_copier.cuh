#pragma once

#include "gpu/kernels/patch.cuh"

namespace recon::gpu {

/// Does one thread's share of filling a patch.
template <class Shape>
class PatchCopier {
 public:
  __device__ explicit PatchCopier(const FilteredViews& filtered)
      : pitch_(filtered.pitch),
        row_(static_cast<int>(threadIdx.x / Shape::kQuadsAtOnce)),
        quad_(static_cast<int>(threadIdx.x % Shape::kQuadsAtOnce)),
        first_cell_(row_ * pitch_ + 4 * quad_),
        first_byte_((row_ * Shape::kPitch + 4 * quad_) * kCellBytes) {
    // Without this, the compiler works these out again for each view, while the whole block waits.
    if constexpr (Shape::kPlainRows > 0)
      asm volatile("" : "+r"(row_), "+r"(quad_), "+r"(first_cell_), "+r"(first_byte_));
  }

  /// `patch` is a shared_address().
  __device__ __forceinline__ void start(const Footprint& footprint, unsigned patch) const {
    if (Shape::kPlainRows == 0 || footprint.rows <= 0) {
      start_any(footprint, patch);
      return;
    }
    const int rows = footprint.rows - row_;
    const float* from = footprint.corner + first_cell_;
#pragma unroll
    for (int later = 0; later < Shape::kPlainRows; later += kRowsAtOnce, from += Index{kRowsAtOnce} * pitch_)
      copy_quad(patch + first_byte_ + later * Shape::kPitch * kCellBytes, from, later < rows, true);
  }

 private:
  static constexpr int kRowsAtOnce = kTileThreads / Shape::kQuadsAtOnce;

  /// What lies outside the band becomes zero.
  __device__ __forceinline__ void start_any(const Footprint& footprint, unsigned patch) const {
    const int row = row_;
    const int quads = footprint.quads;
    const int rows = -footprint.rows - row;
    const int band_row = row - footprint.in_band.first_row;
#pragma unroll 1
    for (int quad = quad_; quad < quads; quad += Shape::kQuadsAtOnce) {
      const bool in_band =
          static_cast<unsigned>(quad - footprint.in_band.first_quad) < footprint.in_band.quads;
      const unsigned band_rows = in_band ? footprint.in_band.rows : 0;
      const float* from = footprint.corner + (row * pitch_ + 4 * quad);
      const unsigned to = patch + (row * Shape::kPitch + 4 * quad) * kCellBytes;
#pragma unroll
      for (int later = 0; later < Shape::kRows; later += kRowsAtOnce) {
        const unsigned later_cells = later * pitch_;
        copy_quad(to + later * Shape::kPitch * kCellBytes, from + later_cells, later < rows,
                  static_cast<unsigned>(band_row + later) < band_rows);
      }
    }
  }

  unsigned pitch_;
  int row_;
  int quad_;
  unsigned first_cell_;
  unsigned first_byte_;
};

}  // namespace recon::gpu
