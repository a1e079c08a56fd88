#pragma once

// This file finds where a voxel meets a filtered view, and reads the view there for any geometry.

#include "gpu/kernels/backproject.hpp"
#include "gpu/kernels/quick_math.cuh"

namespace recon::gpu {

/// A hit is where a voxel meets the upright detector.
struct Hit {
  float depth;
  float weight;
  float u;
  float v;
  float v_step;  ///< This leads to the next voxel along z.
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

/// Reads a view in global memory, as zero outside its band. It works for any geometry.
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
    const Cell row = Cell::at(fminf(fmaxf(v + 2, 0), 1e6F));
    const unsigned band_row = row.whole - (kWholeMagicBits + 2 + filtered_->first_row);
    const float below = blend(band_row);
    return fmaf(row.part, blend(band_row + 1) - below, below);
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

}  // namespace recon::gpu
