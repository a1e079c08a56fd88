#include "recon/artefacts/block_retouch.hpp"

namespace recon {

Range BlockRetouch::blocks_for(Range rows) const {
  return Enlarged::rows_for(rows, block_, size_).widened(3).clamped(blocks_.size.rows);
}

Range BlockRetouch::rows_needed(Range rows) const {
  const Range blocks = blocks_for(rows);
  return {blocks.begin * block_.rows, std::max(blocks.end * block_.rows, rows.end)};
}

void BlockRetouch::apply(Index view, Range rows, std::span<float> values) const {
  const Range blocks = blocks_for(rows);
  const GainAndOffset maps = map(blocks_, view, blocks, block_means(values, size_.columns, block_));
  Enlarged gains(maps.gain, blocks.begin, block_, size_);
  Enlarged offsets(maps.offset, blocks.begin, block_, size_);
  std::vector<float> mapped(size_.columns);
  for (Index row = rows.begin; row < rows.end; ++row) {
    const auto line = values.subspan((row - blocks.begin * block_.rows) * size_.columns, size_.columns);
    const std::span<const float> gain = gains.row(row);
    const std::span<const float> offset = offsets.row(row);
    for (std::size_t n = 0; n < line.size(); ++n) mapped[n] = gain[n] * line[n] + offset[n];
    combine(line, mapped);
  }
}

}  // namespace recon
