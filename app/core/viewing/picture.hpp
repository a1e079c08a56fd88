#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "recon/geometry/orientation.hpp"
#include "recon/geometry/volume_grid.hpp"

namespace recon::app {

/// These are a grid's indices along x, y and z.
using VoxelBox = std::array<Range, 3>;

/// Gives the grid's slice, with voxels `reduction` times as large within it. They start at the same corner.
VolumeGrid reduced_slice_of(const VolumeGrid& grid, Plane plane, Index index, Index reduction);

/// Returns text such as "z 41 at -2.5 mm": the index, and the coordinate along that axis.
std::string describe_slice(const VolumeGrid& grid, Plane plane, Index index);

/// Returns how many decimals a length in millimetres needs to tell voxels apart.
int decimals_for(const VolumeGrid& grid);

/// Holds the values that are shown as black and as white.
struct Window {
  double low = 0;
  double high = 1;

  bool operator==(const Window&) const = default;
};

/// Holds values to show. A reduced picture stands for a larger one, and all coordinates are the larger one's.
struct Picture {
  ImageSize size;
  std::vector<float> values;
  Index reduction = 1;

  /// Returns the nearest value.
  [[nodiscard]] float at(double column, double row) const;
};

/// Returns up to about `most` of the values, sorted. NaN and the exact 0 or -1000 of the mask stay out.
std::vector<float> sorted_sample(std::span<const float> values, std::size_t most = 1 << 16);

/// Returns a window that spans all but the extremes of a sorted sample, and is never empty.
Window automatic_window(std::span<const float> sorted);

/// Returns the value that best splits a sorted sample into two classes, by Otsu's method.
double automatic_threshold(std::span<const float> sorted);

/// Returns, for each pixel, whether it or most of those around it lie above `level`. Noise and small pores
/// thus leave no holes.
std::vector<bool> solid_part(const Picture& picture, double level);

/// Returns interpolated values from one point to another, about one to a pixel.
std::vector<double> line_profile(const Picture& picture, std::array<double, 2> from,
                                 std::array<double, 2> to);

}  // namespace recon::app
