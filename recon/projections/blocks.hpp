#pragma once

// What varies slowly across a view is worked out for blocks of pixels. These go from pixels to blocks, and
// back. The blocks lie as in Acquisition::bin().

#include <span>

#include "recon/projections/raster.hpp"

namespace recon {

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
  Enlarged(const Raster& blocks, Index first_row, ImageSize block, ImageSize detector);

  static Range rows_for(Range rows, ImageSize block, ImageSize detector);

  /// The values last until the next call.
  std::span<const float> row(Index row);

 private:
  Index first_row_;
  ImageSize block_;
  ImageSize detector_;
  std::vector<float> widened_;
  std::vector<float> row_;
};

}  // namespace recon
