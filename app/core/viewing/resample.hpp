#pragma once

#include <stop_token>

#include "app/core/viewing/picture.hpp"
#include "io/images/image_file.hpp"

namespace recon::app {

/// A volume's voxels are in memory, or else in a file.
struct VoxelSource {
  VolumeGrid grid;
  std::span<const float> in_memory;
  const io::ImageFile* file = nullptr;

  static VoxelSource of(const io::ImageFile& file) { return {file.layout().volume_grid(), {}, &file}; }
  /// Returns whole rows of one slice. `buffer` holds them if they come from the file.
  std::span<const float> rows(Index slice, Range rows, std::vector<float>& buffer) const;
};

/// A slab shows several slices as one.
struct ThickSlab {
  enum class Blend : std::uint8_t { mean, maximum, minimum };

  Index slices = 1;  ///< This is odd, so that the slab is centred on a slice.
  Blend blend = Blend::mean;

  bool operator==(const ThickSlab&) const = default;
};

/// This value marks a pixel that lies outside the volume.
inline constexpr float kOutside = -INFINITY;

/// Interpolates the voxels on a slice of any other grid. From a file, it holds a few slices at a time.
Picture resample(const VoxelSource& voxels, const VolumeGrid& grid, Plane plane, Index index, ThickSlab slab,
                 const std::stop_token& stop);

}  // namespace recon::app
