#pragma once

#include <string>

#include "recon/cpu/filtered_store.hpp"
#include "recon/projectors/filtered/spec.hpp"

namespace recon::cpu {

struct Tile {
  Range x;
  Range y;
  Range z;
};

/// This gives the largest tile of one kind, and the layout of its sums.
struct TileShape {
  std::array<Index, 3> size;
  std::array<Index, 3> stride;
};

// A stride of 144 spreads the lines over the cache sets.
inline constexpr TileShape kTallTile{{16, 16, 128}, {144, Index{16} * 144, 1}};
inline constexpr TileShape kFlatTile{{128, 16, 1}, {1, 128, 0}};
inline constexpr Index kTileSums = Index{16} * 16 * 144;

/// Each adds views to a tile's sums, in order. Each voxel's coordinates come from its place in the whole
/// grid, so the result does not depend on the tile. Returns the number of updates that were computed.
Index add_to_tall_tile(const FbpSpec& spec, const FilteredStore& store, Range views, const Tile& tile,
                       float* sums);
Index add_to_flat_tile(const FbpSpec& spec, const FilteredStore& store, Range views, const Tile& tile,
                       float* sums);

/// Returns the instruction set that the kernels use on this machine, such as "AVX2".
std::string simd_level();

}  // namespace recon::cpu
