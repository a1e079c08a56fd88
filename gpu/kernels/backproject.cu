// Each voxel has one owner, which adds the views in order. A block owns a tile of 16 x 16 lines along z, and
// a thread keeps its line's sums in registers.

#include "gpu/kernels/patch_copier.cuh"
#include "gpu/kernels/patch_sampler.cuh"
#include "gpu/kernels/sampling.cuh"
#include "gpu/kernels/warp.cuh"

namespace recon::gpu {
namespace {

/// A launch takes about 10 ms on an H100, and a tenth of a second by the slowest path on the slowest card.
constexpr Index kUpdatesPerMultiprocessorAndLaunch = Index{1} << 27;

template <int Depth>
struct Sums {
  static constexpr int kHalf = Depth / 2;

  std::array<float, Depth> values{};
  unsigned halves = 0;  ///< The view is added to these halves of the tile.

  /// Calls `add` with the first slice of each of them.
  template <class Add>
  __device__ __forceinline__ void for_halves(Add add) const {
    if ((halves & kLowerHalf) != 0) add(0);
    if ((halves & kUpperHalf) != 0) add(kHalf);
  }

  template <RunOverlap Overlap, int... Rows, class Line>
  __device__ __forceinline__ void add_runs(const Line& line) {
    const PatchSampler<Overlap, Rows...> sampler(line);
    for_halves([&](int first) { sampler.template add_runs<kHalf>(line, first, values.data()); });
  }

  /// The whole warp must call this.
  template <class Shape>
  __device__ __forceinline__ void add_from_patch(const PatchLine<Shape::kPitch>& line) {
    using enum RunOverlap;
    const unsigned step = line.step();
    const auto all_within = [&](unsigned least, unsigned most) {
      return Shape::kSharesRows && in_all_lanes(step - least <= most - least);
    };
    if (all_within(kOneRow / 4 * 3, kOneRow - 1)) {
      add_runs<lends_last, 0, 1, 2>(line);
    } else if (all_within(kOneRow, kOneRow / 4 * 5)) {
      add_runs<borrows_next, 1, 2, 3>(line);
    } else if (!Shape::kSharesRows || step > kLongestRunStep) {
      add_runs<none>(line);
    } else if (step >= kOneRow) {
      add_runs<none, 1, 2, 3>(line);
    } else if (3 * step >= 2 * kOneRow) {
      add_runs<none, 0, 1, 2>(line);
    } else if (2 * step >= kOneRow) {
      add_runs<none, 0, 1, 1>(line);
    } else if (3 * step >= kOneRow) {
      add_runs<none, 0, 0, 1>(line);
    } else {
      add_runs<none, 0, 0, 0>(line);
    }
  }

  __device__ __forceinline__ void add_from_global(const BackprojectJob& job, int view,
                                                  const VoxelLine& line) {
    if (!line.meets(job.frame)) return;
    const auto add = [&](const auto& sampler) {
      for_halves([&](int first) {
#pragma unroll
        for (int k = 0; k < kHalf; ++k)
          values[first + k] = line.add_to(values[first + k], first + k, sampler);
      });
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
  const unsigned found = thread < job.views ? patches.survey(job, tile, thread) : 0;
  const auto views_with = [&](unsigned bits) { return __syncthreads_count(static_cast<int>(found & bits)); };
  const int lower_views = views_with(kLowerHalf | kTooLarge);
  tile.count_updates(job, lower_views, views_with(kUpperHalf | kTooLarge));
  unsigned patch = shared_address(patches.cells[0].data());
  const unsigned both_patches = patch + shared_address(patches.cells[1].data());
  const PatchCopier<Shape> copier(job.filtered);
  copier.start(patches.first, patch);

  Sums<Shape::kDepth> sums;
  if (!job.starts_sums) tile.for_own_voxels(job, [&](float voxel, int k) { sums.values[k] = voxel; });
  const float2 line{from_middle(tile.i, job.size[0]), from_middle(tile.j, job.size[1])};

#pragma unroll 1
  for (int view = 0; view < job.views; ++view) {
    const PatchView& known = patches.views[view];
    const unsigned reach = patches.reaches[view];
    const PatchLine<Shape::kPitch> in_patch(known, line, tile.corner.z - job.frame.middle_slice(),
                                            job.frame.falloff);
    const auto next = std::bit_cast<Footprint>(*reinterpret_cast<const uint4*>(&known.next));
    patch = both_patches - patch;
    // After the barrier this view's patch is whole, and nobody still reads the other one.
    wait_for_copies();
    __syncthreads();
    copier.start(next, patch);

    if (reach != kTooLarge) {
      sums.halves = reach;
      sums.template add_from_patch<Shape>(in_patch);
    } else {
      sums.halves = tile.halves();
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
  tile.count_updates(job, job.views, job.views);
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
