#pragma once

#include <array>

#include "recon/core/index.hpp"
#include "recon/core/vec3.hpp"

namespace recon {

/// Where the voxels are. They are stored x fastest, then y, then z.
struct VolumeGrid {
  std::array<Index, 3> size{};
  std::array<double, 3> voxel_mm{1, 1, 1};
  Vec3 center_mm;
  std::array<Vec3, 3> axes{Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}};

  [[nodiscard]] Index slice_voxels() const { return size[0] * size[1]; }
  [[nodiscard]] Index voxels() const { return slice_voxels() * size[2]; }
  [[nodiscard]] Range slices() const { return {0, size[2]}; }
  [[nodiscard]] Vec3 step(int axis) const { return voxel_mm[axis] * axes[axis]; }
  /// The index, whole or half, of the grid's centre.
  [[nodiscard]] double middle(int axis) const { return static_cast<double>(size[axis] - 1) / 2; }

  [[nodiscard]] Vec3 position(Index i, Index j, Index k) const {
    return center_mm + (static_cast<double>(i) - middle(0)) * step(0) +
           (static_cast<double>(j) - middle(1)) * step(1) + (static_cast<double>(k) - middle(2)) * step(2);
  }
  [[nodiscard]] Vec3 origin() const { return position(0, 0, 0); }
};

/// The voxels [begin, end) of one line along x.
struct VoxelRun {
  std::int32_t begin = 0;
  std::int32_t end = 0;
};

}  // namespace recon
