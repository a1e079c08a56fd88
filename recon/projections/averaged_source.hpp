#pragma once

#include "recon/projections/derived_source.hpp"

namespace recon {

/// Gives the mean of the frames that were taken at each angle, which follow each other in another source.
class AveragedSource final : public DerivedSource {
 public:
  AveragedSource(std::shared_ptr<const ProjectionSource> frames, Index frames_per_view);

  void read_at_home(Index view, Range rows, std::span<std::byte> out) const override;
  [[nodiscard]] std::string name(Index view) const override { return given_->name(view * frames_per_view_); }

 private:
  Index frames_per_view_;
};

}  // namespace recon
