#pragma once

#include <memory>

#include "recon/projections/source.hpp"

namespace recon {

/// Gives the positives of images whose SourceInfo has a `black` value.
class InvertedSource final : public ProjectionSource {
 public:
  explicit InvertedSource(std::shared_ptr<const ProjectionSource> negatives)
      : negatives_(std::move(negatives)), info_(negatives_->info()) {
    info_.black = 0;
  }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  [[nodiscard]] std::string name(Index view) const override { return negatives_->name(view); }

  void read(Index view, Range rows, std::span<std::byte> out) const override {
    negatives_->read(view, rows, out);
    with_pixel_type(info_.type, [&]<class Pixel>(Pixel) {
      const auto black = static_cast<Pixel>(negatives_->info().black);
      for (Pixel& pixel : bytes_as<Pixel>(out)) pixel = static_cast<Pixel>(black - pixel);
    });
  }

 private:
  std::shared_ptr<const ProjectionSource> negatives_;
  SourceInfo info_;
};

}  // namespace recon
