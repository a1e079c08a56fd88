// Each voxel has one owner, which adds the views in order. A block owns a tile of 16 x 16 lines along z, and
// a thread keeps its line's sums in registers. How a view is sampled depends on the tile's place in the whole
// grid, never on the slab, so the bits do not either.

#include "gpu/kernels/patch_copier.cuh"
#include "gpu/kernels/patch_sampler.cuh"

namespace recon::gpu {
namespace {

/// A volume with fewer slices than this has tiles of one slice.
constexpr int kLeastTallSlices = 8;
/// This is in pixels. Larger voxels share few rows, and many of their footprints overflow a narrow patch.
constexpr double kLargestNarrowVoxel = 1.3;
/// A launch takes about 10 ms on an H100, and a tenth of a second by the slowest path on the slowest card.
constexpr Index kUpdatesPerMultiprocessorAndLaunch = Index{1} << 27;

template <int Depth>
struct Sums {
  /// A slab that ends inside a tile skips the rest of it in pieces of this many slices.
  static constexpr int kPiece = Depth / 2;

  std::array<float, Depth> values{};
  unsigned pieces;  ///< A bit is set for each piece that belongs to the slab.

  __device__ explicit Sums(const Tile<Depth>& tile)
      : pieces((2U << (tile.end - 1) / kPiece) - (1U << tile.begin / kPiece)) {}

  /// Calls `add` with every `Step`th slice of those pieces.
  template <int Step, class Add>
  __device__ __forceinline__ void for_slices(Add add) const {
#pragma unroll
    for (int first = 0; first < Depth; first += kPiece) {
      if ((pieces >> first / kPiece & 1U) == 0) continue;
#pragma unroll
      for (int k = 0; k < kPiece; k += Step) add(first + k);
    }
  }

  template <int... Rows, class Line>
  __device__ __forceinline__ void add_runs(const Line& line) {
    const PatchSampler<Rows...> sampler(line);
    for_slices<PatchSampler<Rows...>::kRun>([&](int k) { sampler.add_run(line, k, values.data()); });
  }

  template <class Shape>
  __device__ __forceinline__ void add_from_patch(unsigned patch, const Hit& hit) {
    const PatchLine<Shape::kPitch> line(patch, hit);
    const float step = hit.v_step;
    if (!Shape::kSharesRows || step >= 4.0F / 3) {
      add_runs<>(line);
    } else if (step >= 1) {
      add_runs<1, 2, 3>(line);
    } else if (step >= 2.0F / 3) {
      add_runs<0, 1, 2>(line);
    } else if (step >= 1.0F / 2) {
      add_runs<0, 1, 1>(line);
    } else if (step >= 1.0F / 3) {
      add_runs<0, 0, 1>(line);
    } else {
      add_runs<0, 0, 0>(line);
    }
  }

  __device__ __forceinline__ void add_from_global(const BackprojectJob& job, int view, Hit hit) {
    hit.weight *= kSumScale;
    const GlobalSampler sampler(job, view, hit);
    for_slices<1>([&](int k) { values[k] += sampler.at(fmaf(static_cast<float>(k), hit.v_step, hit.v)); });
  }
};

template <class Shape>
__global__ void __launch_bounds__(kTileThreads, Shape::kBlocks)
    backproject_tall(const __grid_constant__ BackprojectJob job) {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): shared memory beyond 48 KiB has to be declared so
  extern __shared__ float4 shared_memory[];
  auto& patches = *reinterpret_cast<Patches<Shape>*>(shared_memory);

  const Tile<Shape::kDepth> tile(job);
  if (tile.masked_out(job)) return;
  const int thread = static_cast<int>(threadIdx.x);
  const bool meets = thread < job.views && patches.survey(job, tile, thread) != Reach::misses;
  tile.count_updates(job, __syncthreads_count(meets ? 1 : 0));
  unsigned patch = shared_address(patches.cells[0].data());
  const unsigned to_other_patch = patch ^ shared_address(patches.cells[1].data());
  const PatchCopier<Shape> copier(job.filtered);
  copier.start(patches.footprints[0], patch);

  Sums<Shape::kDepth> sums(tile);
  if (!job.starts_sums)
    tile.for_own_voxels(job, [&](float voxel, int k) { sums.values[k] = voxel * kSumScale; });
  const float2 line{static_cast<float>(tile.i - tile.corner.x), static_cast<float>(tile.j - tile.corner.y)};

#pragma unroll 1
  for (int view = 0; view < job.views; ++view, patch ^= to_other_patch) {
    const Reach reach = patches.footprints[view].reach;
    const Hit hit = patches.matrices.project(view, line);
    // After the barrier this view's patch is whole, and nobody still reads the other one.
    wait_for_copies();
    __syncthreads();
    if (view + 1 < job.views) copier.start(patches.footprints[view + 1], patch ^ to_other_patch);

    if (reach == Reach::patch) {
      sums.template add_from_patch<Shape>(patch, hit);
    } else if (reach == Reach::too_large) {
      sums.add_from_global(job, view, project(job, job.matrices[view], tile.centered(job, tile.i, tile.j)));
    }
  }
  tile.for_own_voxels(job, [&](float& voxel, int k) { voxel = sums.values[k] * (1 / kSumScale); });
}

/// One slice meets so little of a view that the cache serves it better than a patch would.
__global__ void __launch_bounds__(kTileThreads) backproject_flat(const __grid_constant__ BackprojectJob job) {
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

struct Kernel {
  void (*function)(BackprojectJob);
  Index depth;
  int shared_bytes;
};

template <class Shape>
Kernel tall_kernel() {
  return {backproject_tall<Shape>, Shape::kDepth, sizeof(Patches<Shape>)};
}

Kernel kernel_for(Tiling tiling) {
  if (tiling == Tiling::flat) return {backproject_flat, 1, 0};
  return tiling == Tiling::narrow ? tall_kernel<NarrowPatch>() : tall_kernel<WidePatch>();
}

}  // namespace

Tiling tiling_for(Index slices, std::span<const ViewMatrix> matrices) {
  if (slices < kLeastTallSlices) return Tiling::flat;
  double pixels = 0;
  for (const ViewMatrix& m : matrices) pixels += std::max(std::hypot(m.ux, m.uy), m.vz) / m.w0;
  return pixels <= kLargestNarrowVoxel * static_cast<double>(matrices.size()) ? Tiling::narrow : Tiling::wide;
}

void preload_backproject_kernel(Tiling tiling) {
  const Kernel kernel = kernel_for(tiling);
  preload(kernel.function);
  RECON_CHECK(kStartup, cudaFuncSetAttribute(kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                             kernel.shared_bytes));
}

void launch_backproject(const Launcher& launcher, Tiling tiling, BackprojectJob job) {
  const auto [function, depth, shared_bytes] = kernel_for(tiling);
  const Index layers = ceil_div(job.end_slice, depth) - job.first_slice / depth;
  const Index tiles = ceil_div(job.size[0], kTileEdge) * ceil_div(job.size[1], kTileEdge) * layers;
  const Index most =
      launcher.multiprocessors() * kUpdatesPerMultiprocessorAndLaunch / (kTileThreads * depth * job.views);
  const Index each = ceil_div(tiles, ceil_div(tiles, most));
  for (job.first_tile = 0; job.first_tile < tiles; job.first_tile += each) {
    launcher.run(kBackprojection, function, {std::min(each, tiles - job.first_tile), 1, 1}, kTileThreads, job,
                 shared_bytes);
  }
}

}  // namespace recon::gpu
