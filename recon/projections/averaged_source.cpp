#include "recon/projections/averaged_source.hpp"

#include "recon/projections/pixel_steps.hpp"

namespace recon {

AveragedSource::AveragedSource(std::shared_ptr<const ProjectionSource> frames, Index frames_per_view)
    : DerivedSource(std::move(frames)), frames_per_view_(frames_per_view) {
  info_.scratch_bytes += info_.view_bytes();
  info_.views /= frames_per_view;
  info_.type = PixelType::float32;
  mark_as_slow();
}

void AveragedSource::read_at_home(Index view, Range rows, std::span<std::byte> out) const {
  const std::span<float> means = bytes_as<float>(out);
  with_pixel_type(given_->info().type, [&]<class Pixel>(Pixel) {
    for (Index n = 0; n < frames_per_view_; ++n) {
      const auto frame = given_rows<Pixel>(view * frames_per_view_ + n, rows);
      const auto divisor = static_cast<float>(n + 1 == frames_per_view_ ? frames_per_view_ : 1);
      home_.run(steps::AddFrame<Pixel>{frame.get(), means.data(), n == 0, divisor}, 1, std::ssize(means));
    }
  });
}

}  // namespace recon
