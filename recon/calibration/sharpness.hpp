#pragma once

#include <span>

#include "recon/core/index.hpp"
#include "recon/geometry/orientation.hpp"
#include "recon/geometry/volume_grid.hpp"

namespace recon {

/// Measures how much a slice's gradient gathers in few voxels: its mean square over its squared mean, after
/// slight smoothing. Blur, doubled edges and streaks all lower it, and it does not depend on the slice's
/// scale. Only the voxels of `runs`, one for each line, count.
double sharpness(std::span<const float> slice, ImageSize size, std::span<const VoxelRun> runs);

std::vector<VoxelRun> disc_runs(Index side);

}  // namespace recon
