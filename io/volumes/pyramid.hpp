#pragma once

// Each level of a pyramid holds the means of 2 x 2 x 2 voxels of the one before. At an odd end, a mean is of
// the voxels that are there.

#include <span>
#include <vector>

#include "io/volumes/output_settings.hpp"
#include "recon/geometry/volume_grid.hpp"

namespace recon::io {

/// The first is the grid itself. An axis that is down to one voxel stays as it is.
std::vector<VolumeGrid> pyramid_grids(const VolumeGrid& grid);

/// Takes whole slices of the grid, from an even one on, to the next level.
void halve_slices(std::span<const std::byte> slices, const VolumeGrid& grid, VoxelType type,
                  std::span<std::byte> out);

}  // namespace recon::io
