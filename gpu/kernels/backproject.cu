// Each voxel has one owner, which adds the views in order. A block owns a tile of 16 x 16 lines along z, and
// a thread keeps its line's sums in registers. How a view is sampled depends on the tile's place in the whole
// grid, never on the slab, so the bits do not either.

#include <cuda_pipeline_primitives.h>

#include "gpu/kernels/sampling.cuh"

namespace recon::gpu {
namespace {

constexpr int kTileEdge = 16;
constexpr int kThreads = kTileEdge * kTileEdge;
/// A slab that ends inside a tile skips the rest of it in pieces of this many slices.
constexpr int kPiece = 16;
/// A volume with fewer slices than this has tiles of one slice.
constexpr int kLeastTallSlices = 8;
/// About 10 ms on an H100, and a tenth of a second by the slowest path on the slowest card.
constexpr Index kUpdatesPerMultiprocessorAndLaunch = Index{1} << 27;

/// The block's tile, and the thread's line in it.
template <int Depth>
struct Tile {
  int3 corner{};
  int i = 0;
  int j = 0;
  int begin = 0;  ///< the slices of the tile that belong to the slab, counted from its corner
  int end = 0;

  __device__ explicit Tile(const BackprojectJob& job) {
    const Index across = ceil_div(job.size[0], kTileEdge);
    const Index down = ceil_div(job.size[1], kTileEdge);
    const Index index = job.first_tile + blockIdx.x;
    corner = {static_cast<int>(index % across) * kTileEdge,
              static_cast<int>(index / across % down) * kTileEdge,
              (job.first_slice / Depth + static_cast<int>(index / (across * down))) * Depth};
    // A warp covers 8 x 4 lines: compact on the detector from any side, and a whole sector of the volume.
    const int thread = static_cast<int>(threadIdx.x);
    i = corner.x + thread % 8 + thread / 32 % 2 * 8;
    j = corner.y + thread / 8 % 4 + thread / 64 * 4;
    begin = max(job.first_slice - corner.z, 0);
    end = min(job.end_slice - corner.z, Depth);
  }

  [[nodiscard]] __device__ float3 centered(const BackprojectJob& job, int x, int y) const {
    const auto from_middle = [](int index, int count) {
      return 0.5F * static_cast<float>(2 * index + 1 - count);
    };
    return {from_middle(x, job.size[0]), from_middle(y, job.size[1]), from_middle(corner.z, job.size[2])};
  }

  /// Must be called by the whole block.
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
    // Or the compiler holds all the comparisons in registers from the first visit to the second.
    asm volatile("" : "+r"(first), "+r"(last));
#pragma unroll
    for (int k = 0; k < Depth; ++k) {
      if (k < first || k > last) continue;
      visit(*voxel, k);
      voxel += slice;
    }
  }

  __device__ void count_updates(const BackprojectJob& job, int views) const {
    if (threadIdx.x != 0) return;
    const int lines = min(kTileEdge, job.size[0] - corner.x) * min(kTileEdge, job.size[1] - corner.y);
    atomicAdd(job.updates, static_cast<unsigned long long>(lines) * (end - begin) * views);
  }
};

using TallTile = Tile<kTileDepth>;
using Sums = std::array<float, kTileDepth>;

enum class Reach : std::uint8_t { misses, patch, too_large };

/// The part of one view that a tile meets.
struct Footprint {
  int column;  ///< a multiple of 4
  int row;
  std::uint8_t quads;  ///< groups of four columns
  std::uint8_t rows;
  Reach reach;
};

__device__ Footprint find_footprint(const BackprojectJob& job, const TallTile& tile, const ViewMatrix& m) {
  constexpr float kRounding = 1.0F / 16;
  float2 low{INFINITY, INFINITY};
  float2 high{-INFINITY, -INFINITY};
  for (int n = 0; n < 4; ++n) {
    const Hit hit = project(
        job, m,
        tile.centered(job, tile.corner.x + n % 2 * (kTileEdge - 1), tile.corner.y + n / 2 * (kTileEdge - 1)));
    if (hit.depth < 0.05F) return {0, 0, 0, 0, Reach::too_large};  // near the source, rounding is not bounded
    low = {fminf(low.x, hit.u - kRounding), fminf(low.y, hit.v - kRounding)};
    high = {fmaxf(high.x, hit.u + kRounding),
            fmaxf(high.y, fmaf(kTileDepth - 1, hit.v_step, hit.v) + kRounding)};
  }
  if (high.x < -1 || high.y < -1 || low.x > static_cast<float>(job.columns) ||
      low.y > static_cast<float>(job.rows)) {
    return {0, 0, 0, 0, Reach::misses};
  }
  const float column = 4 * floorf(low.x / 4);
  const float row = floorf(low.y);
  const float columns = floorf(high.x) + 2 - column;
  const float rows = floorf(high.y) + 3 - row;  // PatchSampler may load one row more than it needs
  if (!(columns <= kPatchPitch && rows <= kPatchRows)) return {0, 0, 0, 0, Reach::too_large};
  return {static_cast<int>(column), static_cast<int>(row), static_cast<std::uint8_t>(ceilf(columns / 4)),
          static_cast<std::uint8_t>(rows), Reach::patch};
}

/// Starts the copy of a footprint, with zeros for what lies outside the band.
__device__ __forceinline__ void fetch_patch(const FilteredViews& filtered, int view, Footprint footprint,
                                            float* patch) {
  const float* cells = filtered.cells + view * filtered.view_stride;
  const int thread = static_cast<int>(threadIdx.x);
#pragma unroll 1
  for (int quad = thread % 8; quad < footprint.quads; quad += 8) {
    const int column = footprint.column + 4 * quad;
    const unsigned band_rows = column >= 0 && column < filtered.pitch ? filtered.rows : 0;
#pragma unroll 1
    for (int row = thread / 8; row < footprint.rows; row += kThreads / 8) {
      const int band_row = footprint.row + row - filtered.first_row;
      float* to = &patch[row * kPatchPitch + 4 * quad];
      if (static_cast<unsigned>(band_row) < band_rows) {
        __pipeline_memcpy_async(to, cells + static_cast<unsigned>(band_row * filtered.pitch + column),
                                sizeof(float4));
      } else {
        *reinterpret_cast<float4*>(to) = {};
      }
    }
  }
  __pipeline_commit();
}

/// Calls `add` with every `Step`th slice of the tile's pieces that belong to the slab.
template <int Step, class Add>
__device__ __forceinline__ void for_pieces(unsigned pieces, Add add) {
#pragma unroll
  for (int piece = 0; piece < kTileDepth / kPiece; ++piece) {
    if ((pieces >> piece & 1U) == 0) continue;
#pragma unroll
    for (int k = 0; k < kPiece; k += Step) add(piece * kPiece + k);
  }
}

template <int Rows1, int Rows2, int Rows3>
__device__ __forceinline__ void add_line(const float* patch, const Hit& hit, unsigned pieces, Sums& sums) {
  const PatchSampler<Rows1, Rows2, Rows3> sampler(patch, hit);
  for_pieces<4>(pieces, [&](int k) { sampler.add_four(k, sums.data()); });
}

/// A tile fits a patch only if its step between rows is below 2.
__device__ __forceinline__ void add_from_patch(const float* patch, const Hit& hit, unsigned pieces,
                                               Sums& sums) {
  const float step = hit.v_step;
  // The two commonest cases come first.
  if (step >= 1 && step < 4.0F / 3) {
    add_line<1, 2, 3>(patch, hit, pieces, sums);
  } else if (step >= 2.0F / 3 && step < 1) {
    add_line<0, 1, 2>(patch, hit, pieces, sums);
  } else if (step < 1.0F / 3) {
    add_line<0, 0, 0>(patch, hit, pieces, sums);
  } else if (step < 1.0F / 2) {
    add_line<0, 0, 1>(patch, hit, pieces, sums);
  } else if (step < 2.0F / 3) {
    add_line<0, 1, 1>(patch, hit, pieces, sums);
  } else if (step < 3.0F / 2) {
    add_line<1, 2, 4>(patch, hit, pieces, sums);
  } else if (step < 5.0F / 3) {
    add_line<1, 3, 4>(patch, hit, pieces, sums);
  } else {
    add_line<1, 3, 5>(patch, hit, pieces, sums);
  }
}

__global__ void __launch_bounds__(kThreads, 2) backproject_tall(const __grid_constant__ BackprojectJob job) {
  __shared__ __align__(16) std::array<std::array<float, Index{kPatchRows} * kPatchPitch>, 2> patches;
  __shared__ std::array<Footprint, kMostViewsAtOnce> footprints;

  const TallTile tile(job);
  if (tile.masked_out(job)) return;
  const bool has_view = static_cast<int>(threadIdx.x) < job.views;
  if (has_view) footprints[threadIdx.x] = find_footprint(job, tile, job.matrices[threadIdx.x]);
  tile.count_updates(job,
                     __syncthreads_count(has_view && footprints[threadIdx.x].reach != Reach::misses ? 1 : 0));
  fetch_patch(job.filtered, 0, footprints[0], patches[0].data());

  Sums sums{};
  if (!job.starts_sums) tile.for_own_voxels(job, [&](float voxel, int k) { sums[k] = voxel; });
  const float3 at = tile.centered(job, tile.i, tile.j);
  const unsigned pieces = (2U << (tile.end - 1) / kPiece) - (1U << tile.begin / kPiece);

#pragma unroll 1
  for (int view = 0; view < job.views; ++view) {
    // After the barrier this view's patch is whole, and nobody still reads the other one.
    __pipeline_wait_prior(0);
    __syncthreads();
    if (view + 1 < job.views)
      fetch_patch(job.filtered, view + 1, footprints[view + 1], patches[(view + 1) % 2].data());

    const Footprint footprint = footprints[view];
    Hit hit = project(job, job.matrices[view], at);
    if (footprint.reach == Reach::patch) {
      hit.u -= static_cast<float>(footprint.column);
      hit.v -= static_cast<float>(footprint.row);
      add_from_patch(patches[view % 2].data(), hit, pieces, sums);
    } else if (footprint.reach == Reach::too_large) {
      const GlobalSampler sampler(job, view, hit);
      for_pieces<1>(pieces,
                    [&](int k) { sums[k] += sampler.at(fmaf(static_cast<float>(k), hit.v_step, hit.v)); });
    }
  }
  tile.for_own_voxels(job, [&](float& voxel, int k) { voxel = sums[k]; });
}

/// One slice meets so little of a view that the cache serves it better than a patch would.
__global__ void __launch_bounds__(kThreads) backproject_flat(const __grid_constant__ BackprojectJob job) {
  const Tile<1> tile(job);
  if (tile.masked_out(job)) return;
  tile.count_updates(job, job.views);
  const float3 at = tile.centered(job, tile.i, tile.j);
  tile.for_own_voxels(job, [&](float& voxel, int /*k*/) {
    float sum = job.starts_sums ? 0 : voxel;
#pragma unroll 4
    for (int view = 0; view < job.views; ++view) {
      const Hit hit = project(job, job.matrices[view], at);
      sum += GlobalSampler(job, view, hit).at(hit.v);
    }
    voxel = sum;
  });
}

}  // namespace

void preload_backproject_kernels() { preload(backproject_tall, backproject_flat); }

void launch_backproject(const Launcher& launcher, BackprojectJob job) {
  const bool tall = job.size[2] >= kLeastTallSlices;
  const Index depth = tall ? kTileDepth : 1;
  const Index layers = ceil_div(job.end_slice, depth) - job.first_slice / depth;
  const Index tiles = ceil_div(job.size[0], kTileEdge) * ceil_div(job.size[1], kTileEdge) * layers;
  const Index most =
      launcher.multiprocessors() * kUpdatesPerMultiprocessorAndLaunch / (kThreads * depth * job.views);
  const Index each = ceil_div(tiles, ceil_div(tiles, most));
  for (job.first_tile = 0; job.first_tile < tiles; job.first_tile += each) {
    launcher.run(kBackprojection, tall ? backproject_tall : backproject_flat,
                 {std::min(each, tiles - job.first_tile), 1, 1}, kThreads, job);
  }
}

}  // namespace recon::gpu
