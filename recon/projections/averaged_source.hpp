#pragma once

#include <memory>

#include "recon/projections/source.hpp"

namespace recon {

/// Gives the mean of the frames that were taken at each angle, which follow each other in another source.
class AveragedSource final : public ProjectionSource {
 public:
  AveragedSource(std::shared_ptr<const ProjectionSource> frames, Index frames_per_view);

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Index view, Range rows, std::span<std::byte> out) const override;
  [[nodiscard]] std::string name(Index view) const override { return frames_->name(view * frames_per_view_); }

 private:
  std::shared_ptr<const ProjectionSource> frames_;
  Index frames_per_view_;
  SourceInfo info_;
};

}  // namespace recon
