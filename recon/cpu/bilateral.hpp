#pragma once

#include <array>

#include "recon/core/simd_level.hpp"

namespace recon::cpu {

/// These are a line of voxels, in the middle, and the eight lines round it. Each may be read a step beyond
/// both ends. These and the output also need room for kMostLanes more at the end.
using NineLines = std::array<const float*, 9>;

/// Gives each voxel mixed with so large a share of the binomial mean of its 27 neighbours.
void blur_line(const NineLines& values, float share, Index count, float* out,
               SimdLevel level = fastest_simd_level());

/// Gives the mean of each voxel's 27 neighbours, which lie `step` apart. A neighbour counts the less, the
/// more its guide differs from the voxel's, and not at all if that is by `limit` or more.
void bilateral_line(const NineLines& values, const NineLines& guides, Index step, float limit, Index count,
                    float* out, SimdLevel level = fastest_simd_level());

}  // namespace recon::cpu
