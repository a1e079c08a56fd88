#pragma once

// What varies slowly across a view is worked out for blocks of pixels. These go from pixels to blocks, and
// back. The blocks lie as in Acquisition::bin().

#include <array>
#include <numeric>
#include <span>

#include "recon/projections/raster.hpp"

namespace recon {

/// Gives the means of one row of whole blocks. `sums` is scratch memory, and as long as a row of pixels.
template <class Pixel>
void average_blocks(const Pixel* pixels, ImageSize block, std::span<float> sums, float* means) {
  const Index columns = std::ssize(sums);
  std::ranges::fill(sums, 0.0F);
  for (Index row = 0; row < block.rows; ++row) {
    for (Index column = 0; column < columns; ++column) sums[column] += pixels[row * columns + column];
  }
  for (Index column = 0; column < columns / block.columns; ++column) {
    const float* first = &sums[column * block.columns];
    means[column] = std::accumulate(first, first + block.columns, 0.0F) / static_cast<float>(block.pixels());
  }
}

/// Averages whole blocks of an image with so many columns.
Raster block_means(std::span<const float> image, Index columns, ImageSize block);

/// Gives the least block that leaves an image no more than so many columns and rows.
inline ImageSize block_for(ImageSize size, ImageSize most) {
  return {ceil_div(size.columns, most.columns), ceil_div(size.rows, most.rows)};
}

/// Interpolates the values of blocks at the pixels of a detector.
class Enlarged {
 public:
  /// `blocks` must hold the rows of blocks that rows_for() names for the rows that will be asked for, and
  /// begin with `first_row` of them.
  Enlarged(Raster blocks, Index first_row, ImageSize block, ImageSize detector);

  static Range rows_for(Range rows, ImageSize block, ImageSize detector);

  /// The values last until the next call.
  std::span<const float> row(Index row);

 private:
  /// Gives a row of blocks at the detector's columns. The last odd and the last even row are kept.
  const float* widened(Index row);

  Raster blocks_;
  Index first_row_;
  ImageSize block_;
  ImageSize detector_;
  std::vector<float> shares_;
  std::array<Index, 2> widened_rows_{-1, -1};
  std::vector<float> widened_;
  std::vector<float> row_;
};

}  // namespace recon
