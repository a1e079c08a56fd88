#include "recon/projections/block_reading.hpp"

namespace recon {

void read_blocks(const Scan& scan, std::span<const Index> views, ImageSize block, const Context& context,
                 const std::function<void(Index, Raster)>& visit) {
  const SourceInfo& info = scan.images().info();
  const Index columns = info.size.columns;
  const ImageSize size{columns / block.columns, info.size.rows / block.rows};
  const Threads threads(reading_threads(info, block_reading_bytes(info) - info.scratch_bytes, context));
  std::vector<LineIntegralReader> readers(threads.count(), LineIntegralReader(scan));
  threads.for_each(std::ssize(views), [&](Index n) {
    throw_if_stopped(context.stop);
    LineIntegralReader& reader = readers[Threads::worker()];
    reader.load(views[n], {0, info.size.rows});
    Raster means{size, std::vector<float>(size.pixels())};
    // One row of blocks stays in the cache.
    std::vector<float> band(block.rows * columns);
    std::vector<float> sums(columns);
    for (Index row = 0; row < size.rows; ++row) {
      reader.correct({row * block.rows, (row + 1) * block.rows}, band.data(), columns);
      average_blocks(band.data(), block, sums, &means.values[row * size.columns]);
    }
    visit(n, std::move(means));
  });
}

Index block_reading_bytes(const SourceInfo& images) {
  return images.scratch_bytes + 2 * images.size.pixels() * kFloatBytes;
}

}  // namespace recon
