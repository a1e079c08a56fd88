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
  std::vector<Enlarged> maps;
  for (Raster& each : map(blocks_, view, blocks, block_means(values, size_.columns, block_)))
    maps.emplace_back(std::move(each), blocks.begin, block_, size_);
  std::vector<const float*> lines(maps.size());
  for (Index row = rows.begin; row < rows.end && !maps.empty(); ++row) {
    std::ranges::transform(maps, lines.begin(), [&](Enlarged& each) { return each.row(row).data(); });
    combine(values.subspan((row - blocks.begin * block_.rows) * size_.columns, size_.columns), lines);
  }
}

}  // namespace recon
