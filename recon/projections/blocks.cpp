#include "recon/projections/blocks.hpp"

#include <utility>

namespace recon {
namespace {

/// A pixel lies between the centres of two blocks, or beyond the outermost.
struct BetweenBlocks {
  Index low;
  Index high;
  float share;

  BetweenBlocks(Index pixel, Index block, Index pixels) {
    const Index last = pixels / block - 1;
    const Index halves = std::clamp<Index>(2 * pixel + 1 - block, 0, 2 * block * last);
    low = halves / (2 * block);
    high = ceil_div(halves, 2 * block);
    share = static_cast<float>(halves % (2 * block)) / static_cast<float>(2 * block);
  }
};

}  // namespace

Raster block_means(std::span<const float> image, Index columns, ImageSize block) {
  Raster means{{columns / block.columns, std::ssize(image) / columns / block.rows}, {}};
  means.values.resize(means.size.pixels());
  std::vector<float> sums(columns);
  for (Index row = 0; row < means.size.rows; ++row)
    average_blocks(&image[row * block.rows * columns], block, sums, &means.values[row * means.size.columns]);
  return means;
}

Enlarged::Enlarged(Raster blocks, Index first_row, ImageSize block, ImageSize detector)
    : blocks_(std::move(blocks)),
      first_row_(first_row),
      block_(block),
      detector_(detector),
      widened_(2 * detector.columns),
      row_(detector.columns) {
  // Between the centres of two blocks, the pixels always have the same shares.
  for (Index n = 0; n < block.columns; ++n)
    shares_.push_back(BetweenBlocks(block.columns / 2 + n, block.columns, 3 * block.columns).share);
}

const float* Enlarged::widened(Index row) {
  float* line = &widened_[row % 2 * detector_.columns];
  if (std::exchange(widened_rows_[row % 2], row) == row) return line;
  const Index step = block_.columns;
  const Index columns = blocks_.size.columns;
  const float* means = &blocks_.values[(row - first_row_) * columns];
  std::fill_n(line, step / 2, means[0]);
  for (Index n = 0; n < step; ++n) {
    const float share = shares_[n];
    float* out = line + step / 2 + n;
    for (Index column = 0; column < columns - 1; ++column)
      out[column * step] = means[column] + share * (means[column + 1] - means[column]);
  }
  std::fill(line + step / 2 + (columns - 1) * step, line + detector_.columns, means[columns - 1]);
  return line;
}

Range Enlarged::rows_for(Range rows, ImageSize block, ImageSize detector) {
  return {BetweenBlocks(rows.begin, block.rows, detector.rows).low,
          BetweenBlocks(rows.end - 1, block.rows, detector.rows).high + 1};
}

std::span<const float> Enlarged::row(Index row) {
  const BetweenBlocks at(row, block_.rows, detector_.rows);
  const float* low = widened(at.low);
  const float* high = widened(at.high);
  for (Index n = 0; n < detector_.columns; ++n) row_[n] = low[n] + at.share * (high[n] - low[n]);
  return row_;
}

}  // namespace recon
