#include "recon/projections/binned_source.hpp"

#include "recon/projections/blocks.hpp"
#include "recon/projections/pixel_steps.hpp"

namespace recon {

BinnedSource::BinnedSource(std::shared_ptr<const ProjectionSource> fine, ImageSize block)
    : DerivedSource(std::move(fine)), block_(block) {
  info_.scratch_bytes += info_.view_bytes() + info_.size.columns * kFloatBytes;
  info_.size = {info_.size.columns / block.columns, info_.size.rows / block.rows};
  info_.type = PixelType::float32;
}

void BinnedSource::read_at_home(Index view, Range rows, std::span<std::byte> out) const {
  const Index columns = given_->info().size.columns;
  float* means = bytes_as<float>(out).data();
  with_pixel_type(given_->info().type, [&]<class Pixel>(Pixel) {
    const auto fine = given_rows<Pixel>(view, {rows.begin * block_.rows, rows.end * block_.rows});
    if (home_.gpu() != nullptr) {
      home_.run(steps::Bin<Pixel>{fine.get(), columns, block_.columns, block_.rows, means}, rows.size(),
                info_.size.columns);
      return;
    }
    std::vector<float> sums(columns);
    for (Index row = 0; row < rows.size(); ++row)
      average_blocks(fine.get() + row * block_.rows * columns, block_, sums,
                     means + row * info_.size.columns);
  });
}

}  // namespace recon
