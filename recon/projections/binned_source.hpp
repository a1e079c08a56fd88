#pragma once

#include <memory>

#include "recon/projections/source.hpp"

namespace recon {

class BinnedSource final : public ProjectionSource {
 public:
  BinnedSource(std::shared_ptr<const ProjectionSource> fine, ImageSize block);

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Index view, Range rows, std::span<std::byte> out) const override;
  [[nodiscard]] std::string name(Index view) const override { return fine_->name(view); }

 private:
  std::shared_ptr<const ProjectionSource> fine_;
  ImageSize block_;
  SourceInfo info_;
};

}  // namespace recon
