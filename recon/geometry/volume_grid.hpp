#pragma once

#include <array>
#include <span>

#include "recon/core/index.hpp"
#include "recon/core/vec3.hpp"

namespace recon {

/// The grid says where the voxels are. They are stored x fastest, then y, then z.
struct VolumeGrid {
  std::array<Index, 3> size{};
  std::array<double, 3> voxel_mm{1, 1, 1};
  Vec3 center_mm;
  std::array<Vec3, 3> axes{Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}};
  bool masked = true;  ///< A reconstruction then sets the voxels outside the field of view to air.

  [[nodiscard]] Index slice_voxels() const { return size[0] * size[1]; }
  [[nodiscard]] Index voxels() const { return slice_voxels() * size[2]; }
  [[nodiscard]] Range slices() const { return {0, size[2]}; }
  [[nodiscard]] std::array<Range, 3> all() const { return {Range{0, size[0]}, Range{0, size[1]}, slices()}; }
  [[nodiscard]] Vec3 step(int axis) const { return voxel_mm[axis] * axes[axis]; }
  /// Returns the index, whole or half, of the grid's centre.
  [[nodiscard]] double middle(int axis) const { return static_cast<double>(size[axis] - 1) / 2; }

  [[nodiscard]] Vec3 position(Index i, Index j, Index k) const {
    return center_mm + (static_cast<double>(i) - middle(0)) * step(0) +
           (static_cast<double>(j) - middle(1)) * step(1) + (static_cast<double>(k) - middle(2)) * step(2);
  }
  [[nodiscard]] Vec3 origin() const { return position(0, 0, 0); }

  /// Returns the nearest indices that lie in the grid.
  [[nodiscard]] std::array<Index, 3> nearest(std::array<Index, 3> voxel) const {
    for (int axis = 0; axis < 3; ++axis) voxel[axis] = std::clamp<Index>(voxel[axis], 0, size[axis] - 1);
    return voxel;
  }

  /// Returns the grid of some of the voxels, which keep their places.
  [[nodiscard]] VolumeGrid part(const std::array<Range, 3>& indices) const {
    VolumeGrid result = *this;
    for (int axis = 0; axis < 3; ++axis) {
      result.size[axis] = indices[axis].size();
      const double moved = static_cast<double>(indices[axis].begin) + result.middle(axis) - middle(axis);
      result.center_mm = result.center_mm + moved * step(axis);
    }
    return result;
  }

  /// Gives the indices, which may lie outside this grid, that a parallel grid covers along an axis.
  [[nodiscard]] Range extent_of(const VolumeGrid& other, int axis) const {
    const double at = dot(other.center_mm - center_mm, axes[axis]) / voxel_mm[axis] + middle(axis);
    const double half = (other.middle(axis) + 0.5) * other.voxel_mm[axis] / voxel_mm[axis];
    return {std::lround(at + 0.5 - half), std::lround(at + 0.5 + half)};
  }

  /// Gives the one slice at this index along an axis.
  [[nodiscard]] VolumeGrid slice(Index index, int axis = 2) const {
    std::array<Range, 3> indices = all();
    indices[axis] = {index, index + 1};
    return part(indices);
  }
};

/// These are the axes of a slice through a volume.
struct Plane {
  int across;
  int up;
  int normal;
};

inline constexpr std::array<Plane, 3> kPlanes{{{0, 1, 2}, {0, 2, 1}, {1, 2, 0}}};

/// A run holds the voxels [begin, end) of one line along x.
struct VoxelRun {
  std::int32_t begin = 0;
  std::int32_t end = 0;

  /// Sets the rest of the line to `air`.
  void mask(std::span<float> line, float air) const {
    std::ranges::fill(line.first(begin), air);
    std::ranges::fill(line.subspan(end), air);
  }
};

}  // namespace recon
