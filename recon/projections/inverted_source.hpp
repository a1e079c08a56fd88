#pragma once

#include <memory>

#include "recon/projections/source.hpp"

namespace recon {

/// Gives the positives of images in which white is 0.
class InvertedSource final : public ProjectionSource {
 public:
  InvertedSource(std::shared_ptr<const ProjectionSource> negatives, double black)
      : negatives_(std::move(negatives)), black_(black), info_(negatives_->info()) {
    info_.black = 0;
  }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  [[nodiscard]] std::string name(Index view) const override { return negatives_->name(view); }

  void read(Index view, Range rows, std::span<std::byte> out) const override {
    negatives_->read(view, rows, out);
    with_pixel_type(info_.type, [&]<class Pixel>(Pixel) {
      const auto black = static_cast<Pixel>(black_);
      for (Pixel& pixel : bytes_as<Pixel>(out)) pixel = static_cast<Pixel>(black - pixel);
    });
  }

 private:
  std::shared_ptr<const ProjectionSource> negatives_;
  double black_;
  SourceInfo info_;
};

}  // namespace recon
