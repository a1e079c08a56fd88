#include "recon/projections/sinogram_source.hpp"

namespace recon {
namespace {

/// A pass over the views reads from each sinogram this many times, unless the blocks would be too large.
constexpr Index kBlocksOfViews = 16;
constexpr Index kMostBlockBytes = 256 * kMiB;

SourceInfo views_of_sinograms(const SourceInfo& sinograms) {
  SourceInfo info = sinograms;
  info.size.rows = sinograms.views;
  info.views = sinograms.size.rows;
  info.slow = info.sequential = true;
  info.band_rows = 0;
  return info;
}

}  // namespace

SinogramSource::SinogramSource(std::shared_ptr<const ProjectionSource> sinograms)
    : sinograms_(std::move(sinograms)),
      info_(views_of_sinograms(sinograms_->info())),
      block_views_(
          std::clamp<Index>(kMostBlockBytes / info_.view_bytes(), 1, ceil_div(info_.views, kBlocksOfViews))) {
  info_.resident_bytes += std::ssize(blocks_) * block_views_ * info_.view_bytes();
}

void SinogramSource::read(Index view, Range rows, std::span<std::byte> out) const {
  const std::scoped_lock lock(mutex_);
  if (!blocks_[0].views.contains(view)) std::swap(blocks_[0], blocks_[1]);
  Block& block = blocks_[0];
  if (!block.views.contains(view)) {
    block.views = Range{0, info_.views}.piece(view - view % block_views_, block_views_);
    block.rows.clear();
    block.rows.resize(info_.size.rows);
  }
  const Index row_bytes = info_.row_bytes();
  for (Index row = rows.begin; row < rows.end; ++row) {
    if (block.rows[row].empty()) {
      std::vector<std::byte> part(block.views.size() * row_bytes);
      sinograms_->read(row, block.views, part);
      block.rows[row] = std::move(part);
    }
    std::copy_n(&block.rows[row][(view - block.views.begin) * row_bytes], row_bytes,
                &out[(row - rows.begin) * row_bytes]);
  }
}

}  // namespace recon
