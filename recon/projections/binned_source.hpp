#pragma once

#include "recon/projections/derived_source.hpp"

namespace recon {

class BinnedSource final : public DerivedSource {
 public:
  BinnedSource(std::shared_ptr<const ProjectionSource> fine, ImageSize block);

  void read_at_home(Index view, Range rows, std::span<std::byte> out) const override;

 private:
  ImageSize block_;
};

}  // namespace recon
