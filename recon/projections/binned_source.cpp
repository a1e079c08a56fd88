#include "recon/projections/binned_source.hpp"

#include <numeric>

namespace recon {

BinnedSource::BinnedSource(std::shared_ptr<const ProjectionSource> fine, ImageSize block)
    : fine_(std::move(fine)), block_(block), info_(fine_->info()) {
  info_.scratch_bytes += info_.size.pixels() * (pixel_bytes(info_.type) + kFloatBytes);
  info_.size = {info_.size.columns / block.columns, info_.size.rows / block.rows};
  info_.type = PixelType::float32;
}

void BinnedSource::read(Index view, Range rows, std::span<std::byte> out) const {
  const std::vector<float> fine =
      read_floats(*fine_, view, {rows.begin * block_.rows, rows.end * block_.rows});
  const std::span<float> means = bytes_as<float>(out);
  const float share = 1 / static_cast<float>(block_.pixels());
  std::ranges::fill(means, 0.0F);
  for (Index row = 0; row < rows.size() * block_.rows; ++row) {
    const float* from = &fine[row * fine_->info().size.columns];
    for (float& mean : means.subspan(row / block_.rows * info_.size.columns, info_.size.columns)) {
      mean += share * std::accumulate(from, from + block_.columns, 0.0F);
      from += block_.columns;
    }
  }
}

}  // namespace recon
