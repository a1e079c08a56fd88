// Each voxel has one owner, which adds the views in order. A block owns a tile of 16 x 16 lines along z, and
// a thread keeps its line's sums in registers.

#include "gpu/kernels/patch_copier.cuh"
#include "gpu/kernels/patch_sampler.cuh"
#include "gpu/kernels/sampling.cuh"

namespace recon::gpu {
namespace {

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
  __device__ __forceinline__ void add_from_patch(const PatchLine<Shape::kPitch>& line) {
    const unsigned step = line.step();
    if (!Shape::kSharesRows || step > kLongestRunStep) {
      add_runs<>(line);
    } else if (step >= kOneRow) {
      add_runs<1, 2, 3>(line);
    } else if (3 * step >= 2 * kOneRow) {
      add_runs<0, 1, 2>(line);
    } else if (2 * step >= kOneRow) {
      add_runs<0, 1, 1>(line);
    } else if (3 * step >= kOneRow) {
      add_runs<0, 0, 1>(line);
    } else {
      add_runs<0, 0, 0>(line);
    }
  }

  __device__ __forceinline__ void add_from_global(const BackprojectJob& job, int view,
                                                  const VoxelLine& line) {
    if (!line.meets(job.frame)) return;
    const auto add = [&](const auto& sampler) {
      for_slices<1>([&](int k) { values[k] = line.add_to(values[k], k, sampler); });
    };
    const FilteredViews& band = job.filtered;
    const int left = line.left_column();
    // Only the tiles of large voxels come here often enough to be worth a second copy of the loop.
    if (Depth < kTileDepth && left >= 0 && left + 1 < job.frame.columns &&
        line.lower_row(0) >= band.first_row && line.lower_row(Depth - 1) + 1 < band.first_row + band.rows) {
      add(InnerSampler{band.cells + view * band.view_stride - Index{band.first_row} * band.pitch + left,
                       band.pitch});
    } else {
      add(GlobalSampler(job, view, left));
    }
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
  if (thread == job.views) patches.footprints[thread] = {};
  tile.count_updates(job, __syncthreads_count(meets ? 1 : 0));
  unsigned patch = shared_address(patches.cells[0].data());
  const PatchCopier<Shape> copier(job.filtered);
  copier.start(patches.footprints[0], patch);

  Sums<Shape::kDepth> sums(tile);
  if (!job.starts_sums) tile.for_own_voxels(job, [&](float voxel, int k) { sums.values[k] = voxel; });
  const float2 line{from_middle(tile.i, job.size[0]), from_middle(tile.j, job.size[1])};

#pragma unroll 1
  for (int view = 0; view < job.views; ++view) {
    const Reach reach = patches.footprints[view].reach;
    const PatchLine<Shape::kPitch> in_patch(patch, patches.views[view], line,
                                            tile.corner.z - job.frame.middle_slice(), job.frame.falloff);
    const auto next =
        std::bit_cast<Footprint>(*reinterpret_cast<const uint4*>(&patches.footprints[view + 1]));
    constexpr unsigned kPatchBytes = sizeof(patches.cells[0]);
    patch += view % 2 == 0 ? kPatchBytes : -kPatchBytes;
    // After the barrier this view's patch is whole, and nobody still reads the other one.
    wait_for_copies();
    __syncthreads();
    copier.start(next, patch);

    if (reach == Reach::patch) {
      sums.template add_from_patch<Shape>(in_patch);
    } else if (reach == Reach::too_large) {
      BackprojectionFrame frame = job.frame;
      frame.has_runs = Shape::kSharesRows;  // The compiler can then leave out the runs.
      sums.add_from_global(job, view, {frame, line_hit(job.matrices[view], line.x, line.y), tile.corner.z});
    }
  }
  tile.for_own_voxels(job, [&](float& voxel, int k) { voxel = stored_sum(sums.values[k]); });
}

/// One slice meets so little of a view that the cache serves it better than a patch would.
__global__ void __launch_bounds__(kTileThreads) backproject_flat(const __grid_constant__ BackprojectJob job) {
  const Tile<1> tile(job);
  if (tile.masked_out(job)) return;
  tile.count_updates(job, job.views);
  tile.for_own_voxels(job, [&](float& voxel, int /*k*/) {
    float sum = job.starts_sums ? 0 : voxel;
#pragma unroll 4
    for (int view = 0; view < job.views; ++view) {
      const ViewMatrix m =
          matrix_for_slice(job.frame, job.matrices[view], job.slice_steps[view], tile.corner.z);
      const VoxelLine line(job.frame, hit_of(job, m, tile.i, tile.j), tile.corner.z);
      if (line.meets(job.frame)) sum = line.add_to(sum, 0, GlobalSampler(job, view, line.left_column()));
    }
    voxel = stored_sum(sum);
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

Kernel kernel_for(const BackprojectionFrame& frame) {
  if (frame.is_flat()) return {backproject_flat, 1, 0};
  return frame.has_runs ? tall_kernel<NarrowPatch>() : tall_kernel<WidePatch>();
}

}  // namespace

void preload_backproject_kernel(const BackprojectionFrame& frame) {
  const Kernel kernel = kernel_for(frame);
  preload(kernel.function);
  RECON_CHECK(kStartup, cudaFuncSetAttribute(kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                             kernel.shared_bytes));
}

void launch_backproject(const Launcher& launcher, BackprojectJob job) {
  const auto [function, depth, shared_bytes] = kernel_for(job.frame);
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
