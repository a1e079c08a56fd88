#pragma once

#include "gpu/kernels/backproject.hpp"

namespace recon::gpu {

inline constexpr int kTileEdge = 16;
inline constexpr int kTileThreads = kTileEdge * kTileEdge;

/// These bits stand for the two halves of a tile along z.
inline constexpr unsigned kLowerHalf = 1;
inline constexpr unsigned kUpperHalf = 2;

/// Returns where the line at (i, j) meets a view.
__device__ inline LineHit<float> hit_of(const BackprojectJob& job, const ViewMatrix& m, int i, int j) {
  return line_hit(m, from_middle(i, job.size[0]), from_middle(j, job.size[1]));
}

/// This is the block's tile, and the thread's line in it.
template <int Depth>
struct Tile {
  int3 corner{};
  int i = 0;
  int j = 0;
  int begin = 0;  ///< The slices from `begin` to `end`, counted from the tile's corner, belong to the slab.
  int end = 0;

  __device__ explicit Tile(const BackprojectJob& job) {
    const Index across = ceil_div(job.size[0], kTileEdge);
    const Index down = ceil_div(job.size[1], kTileEdge);
    const Index index = job.first_tile + blockIdx.x;
    corner = {static_cast<int>(index % across) * kTileEdge,
              static_cast<int>(index / across % down) * kTileEdge,
              (job.first_slice / Depth + static_cast<int>(index / (across * down))) * Depth};
    // A warp covers 8 x 4 lines. They are compact on the detector from any side, and fill whole memory
    // sectors of the volume.
    const int thread = static_cast<int>(threadIdx.x);
    i = corner.x + thread % 8 + thread / 32 % 2 * 8;
    j = corner.y + thread / 8 % 4 + thread / 64 * 4;
    begin = max(job.first_slice - corner.z, 0);
    end = min(job.end_slice - corner.z, Depth);
  }

  /// Returns the halves of which the slab has any slice.
  [[nodiscard]] __device__ unsigned halves() const {
    return (begin < Depth / 2 ? kLowerHalf : 0) | (end > Depth / 2 ? kUpperHalf : 0);
  }

  /// The whole block must call this.
  [[nodiscard]] __device__ bool masked_out(const BackprojectJob& job) const {
    bool keeps = false;
    for (int k = begin + i - corner.x; k < end && j < job.size[1]; k += kTileEdge) {
      const VoxelRun run = job.mask[Index{corner.z + k - job.first_slice} * job.size[1] + j];
      keeps = keeps || max(run.begin, corner.x) < min(run.end, corner.x + kTileEdge);
    }
    return __syncthreads_or(keeps ? 1 : 0) == 0;
  }

  /// Calls `visit` with each of the thread's voxels in the slab, and its place in the line.
  template <class Visit>
  __device__ __forceinline__ void for_own_voxels(const BackprojectJob& job, Visit visit) const {
    if (i >= job.size[0] || j >= job.size[1]) return;
    const Index slice = Index{job.size[0]} * job.size[1];
    float* voxel = job.slab + (corner.z + begin - job.first_slice) * slice + Index{j} * job.size[0] + i;
    int first = begin;
    int last = end - 1;
    // Without this, the compiler holds all the comparisons in registers from the first visit to the second.
    asm volatile("" : "+r"(first), "+r"(last));
#pragma unroll
    for (int k = 0; k < Depth; ++k) {
      if (k < first || k > last) continue;
      visit(*voxel, k);
      voxel += slice;
    }
  }

  /// Counts so many views for the lower half, and so many for the upper.
  __device__ void count_updates(const BackprojectJob& job, int lower, int upper) const {
    if (threadIdx.x != 0) return;
    const int lines = min(kTileEdge, job.size[0] - corner.x) * min(kTileEdge, job.size[1] - corner.y);
    const int middle = std::clamp(Depth / 2, begin, end);
    atomicAdd(job.updates,
              static_cast<unsigned long long>(lines) * ((middle - begin) * lower + (end - middle) * upper));
  }
};

}  // namespace recon::gpu
