#include "recon/projections/blocks.hpp"

#include <numeric>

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
  means.values.reserve(means.size.pixels());
  const float share = 1 / static_cast<float>(block.pixels());
  std::vector<float> sums(columns);
  for (Index row = 0; row < means.size.rows; ++row) {
    std::ranges::fill(sums, 0.0F);
    for (Index n = row * block.rows; n < (row + 1) * block.rows; ++n)
      std::ranges::transform(sums, image.subspan(n * columns, columns), sums.begin(), std::plus{});
    for (Index column = 0; column < means.size.columns; ++column) {
      const float* first = &sums[column * block.columns];
      means.values.push_back(std::accumulate(first, first + block.columns, 0.0F) * share);
    }
  }
  return means;
}

Enlarged::Enlarged(const Raster& blocks, Index first_row, ImageSize block, ImageSize detector)
    : first_row_(first_row),
      block_(block),
      detector_(detector),
      widened_(blocks.size.rows * detector.columns),
      row_(detector.columns) {
  // Between the centres of two blocks, the pixels always have the same shares.
  const Index first = block.columns / 2;
  std::vector<float> shares;
  shares.reserve(block.columns);
  for (Index n = 0; n < block.columns; ++n)
    shares.push_back(BetweenBlocks(first + n, block.columns, 3 * block.columns).share);
  const Index columns = blocks.size.columns;
  for (Index row = 0; row < blocks.size.rows; ++row) {
    const float* means = &blocks.values[row * columns];
    float* line = &widened_[row * detector.columns];
    std::fill_n(line, first, means[0]);
    for (Index n = 0; n < block.columns; ++n) {
      const float share = shares[n];
      float* out = line + first + n;
      for (Index column = 0; column < columns - 1; ++column)
        out[column * block.columns] = means[column] + share * (means[column + 1] - means[column]);
    }
    std::fill(line + first + (columns - 1) * block.columns, line + detector.columns, means[columns - 1]);
  }
}

Range Enlarged::rows_for(Range rows, ImageSize block, ImageSize detector) {
  return {BetweenBlocks(rows.begin, block.rows, detector.rows).low,
          BetweenBlocks(rows.end - 1, block.rows, detector.rows).high + 1};
}

std::span<const float> Enlarged::row(Index row) {
  const BetweenBlocks at(row, block_.rows, detector_.rows);
  const float* low = &widened_[(at.low - first_row_) * detector_.columns];
  const float* high = &widened_[(at.high - first_row_) * detector_.columns];
  for (Index n = 0; n < detector_.columns; ++n) row_[n] = low[n] + at.share * (high[n] - low[n]);
  return row_;
}

}  // namespace recon
