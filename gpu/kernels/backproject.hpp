#pragma once

#include "gpu/kernels/filtered_views.hpp"
#include "gpu/runtime/launch.hpp"
#include "recon/geometry/volume_grid.hpp"
#include "recon/projectors/filtered/limits.hpp"
#include "recon/projectors/filtered/voxel_math.hpp"

namespace recon::gpu {

inline constexpr const char* kBackprojection = "back-projection";

/// No tile has more slices. Tiles start at multiples of this in the whole grid, wherever the slab starts.
inline constexpr int kTileDepth = 64;

/// Adds a group of views to a slab.
struct BackprojectJob {
  FilteredViews filtered;  ///< They start at the group's first view.
  BackprojectionFrame frame;
  std::array<int, 3> size;  ///< This measures the whole grid.
  int first_slice;
  int end_slice;
  float* slab;
  const VoxelRun* mask;  ///< Tiles that it drops whole are left as they are.
  bool starts_sums;
  int views;
  unsigned long long* updates;  ///< This counts the pairs of a voxel and a view that were computed.
  Index first_tile;             ///< It is set for each launch.
  std::array<ViewMatrix, kMostViewsAtOnce> matrices;
  std::array<SliceStep, kMostViewsAtOnce> slice_steps;
};

/// This must be called before the first launch on a device.
void preload_backproject_kernel(const BackprojectionFrame& frame);

/// Splits the job into enough launches to keep each one short.
void launch_backproject(const Launcher& launcher, BackprojectJob job);

}  // namespace recon::gpu
