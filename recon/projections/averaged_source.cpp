#include "recon/projections/averaged_source.hpp"

namespace recon {

AveragedSource::AveragedSource(std::shared_ptr<const ProjectionSource> frames, Index frames_per_view)
    : frames_(std::move(frames)), frames_per_view_(frames_per_view), info_(frames_->info()) {
  info_.scratch_bytes += info_.view_bytes();
  info_.views /= frames_per_view;
  info_.type = PixelType::float32;
  info_.slow = true;
}

void AveragedSource::read(Index view, Range rows, std::span<std::byte> out) const {
  const std::span<float> means = bytes_as<float>(out);
  std::ranges::fill(means, 0.0F);
  with_pixel_type(frames_->info().type, [&]<class Pixel>(Pixel) {
    std::vector<Pixel> frame(means.size());
    for (Index n = 0; n < frames_per_view_; ++n) {
      frames_->read(view * frames_per_view_ + n, rows, std::as_writable_bytes(std::span(frame)));
      for (std::size_t pixel = 0; pixel < means.size(); ++pixel) means[pixel] += frame[pixel];
    }
  });
  for (float& mean : means) mean /= static_cast<float>(frames_per_view_);
}

}  // namespace recon
