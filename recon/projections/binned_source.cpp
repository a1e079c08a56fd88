#include "recon/projections/binned_source.hpp"

#include "recon/projections/blocks.hpp"

namespace recon {

BinnedSource::BinnedSource(std::shared_ptr<const ProjectionSource> fine, ImageSize block)
    : fine_(std::move(fine)), block_(block), info_(fine_->info()) {
  info_.scratch_bytes += info_.view_bytes() + info_.size.columns * kFloatBytes;
  info_.size = {info_.size.columns / block.columns, info_.size.rows / block.rows};
  info_.type = PixelType::float32;
}

void BinnedSource::read(Index view, Range rows, std::span<std::byte> out) const {
  const Index columns = fine_->info().size.columns;
  with_pixel_type(fine_->info().type, [&]<class Pixel>(Pixel) {
    std::vector<Pixel> fine(rows.size() * block_.rows * columns);
    fine_->read(view, {rows.begin * block_.rows, rows.end * block_.rows},
                std::as_writable_bytes(std::span(fine)));
    std::vector<float> sums(columns);
    for (Index row = 0; row < rows.size(); ++row) {
      average_blocks(&fine[row * block_.rows * columns], block_, sums,
                     &bytes_as<float>(out)[row * info_.size.columns]);
    }
  });
}

}  // namespace recon
