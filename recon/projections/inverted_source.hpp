#pragma once

#include "recon/projections/derived_source.hpp"
#include "recon/projections/pixel_steps.hpp"

namespace recon {

/// Gives the positives of images in which white is 0.
class InvertedSource final : public DerivedSource {
 public:
  InvertedSource(std::shared_ptr<const ProjectionSource> negatives, double black)
      : DerivedSource(std::move(negatives)), black_(black) {
    info_.black = 0;
  }

  void read_at_home(Index view, Range rows, std::span<std::byte> out) const override {
    given_->read_at_home(view, rows, out);
    with_pixel_type(info_.type, [&]<class Pixel>(Pixel) {
      const std::span pixels = bytes_as<Pixel>(out);
      home_.run(steps::Invert<Pixel>{pixels.data(), static_cast<Pixel>(black_)}, 1, std::ssize(pixels));
    });
  }

 private:
  double black_;
};

}  // namespace recon
