#include "recon/cpu/backproject.hpp"

#include <atomic>

#include "recon/cpu/tile_kernels.hpp"

namespace recon::cpu {
namespace {

bool keeps_any(const SlabVoxels& slab, const Tile& tile, Index lines) {
  for (Index k = tile.z.begin; k < tile.z.end; ++k) {
    for (Index j = tile.y.begin; j < tile.y.end; ++j) {
      const VoxelRun run = slab.mask[(k - slab.slices.begin) * lines + j];
      if (!intersection({run.begin, run.end}, tile.x).empty()) return true;
    }
  }
  return false;
}

/// Calls `visit` with each voxel of the tile and its sum.
template <class Visit>
void pair_up(const VolumeGrid& grid, const SlabVoxels& slab, const Tile& tile, const TileShape& shape,
             float* sums, Visit visit) {
  for (Index k = 0; k < tile.z.size(); ++k) {
    for (Index j = 0; j < tile.y.size(); ++j) {
      const Index slice = tile.z.begin + k - slab.slices.begin;
      float* voxels = &slab.values[(slice * grid.size[1] + tile.y.begin + j) * grid.size[0] + tile.x.begin];
      float* line = sums + j * shape.stride[1] + k * shape.stride[2];
      for (Index i = 0; i < tile.x.size(); ++i) visit(voxels[i], line[i * shape.stride[0]]);
    }
  }
}

}  // namespace

Index backproject_worker_bytes() { return kTileSums * kFloatBytes; }

Index backproject(SimdLevel level, const FbpSpec& spec, const FilteredStore& store, Range views,
                  const SlabVoxels& slab, const Threads& threads, const std::stop_token& stop,
                  const std::function<void(double)>& advance) {
  const VolumeGrid& grid = spec.grid;
  const TileShape& shape = store.flat ? kFlatTile : kTallTile;
  const TileKernel add_views = store.flat ? flat_tile_kernel(level) : tall_tile_kernel(level);
  const Index across = ceil_div(grid.size[0], shape.size[0]);
  const Index down = ceil_div(grid.size[1], shape.size[1]);
  const Index tiles = across * down * ceil_div(slab.slices.size(), shape.size[2]);
  std::atomic<Index> done = 0;
  std::atomic<Index> updates = 0;

  threads.for_each(tiles, [&](Index index) {
    throw_if_stopped(stop);
    const Tile tile{
        Range{0, grid.size[0]}.piece(index % across * shape.size[0], shape.size[0]),
        Range{0, grid.size[1]}.piece(index / across % down * shape.size[1], shape.size[1]),
        slab.slices.piece(slab.slices.begin + index / (across * down) * shape.size[2], shape.size[2])};
    const Range seeing = intersection(views, spec.views_for(tile.z));
    const bool starts = views.begin == slab.first_view;
    if ((starts || !seeing.empty()) && keeps_any(slab, tile, grid.size[1])) {
      alignas(64) std::array<float, kTileSums> sums{};
      if (!starts)
        pair_up(grid, slab, tile, shape, sums.data(), [](float voxel, float& sum) { sum = voxel; });
      updates += add_views(spec, store, seeing, tile, sums.data());
      pair_up(grid, slab, tile, shape, sums.data(), [](float& voxel, float sum) { voxel = stored_sum(sum); });
    }
    if (const Index count = ++done; count % 64 == 0)
      advance(static_cast<double>(count) / static_cast<double>(tiles));
  });
  return updates;
}

}  // namespace recon::cpu
