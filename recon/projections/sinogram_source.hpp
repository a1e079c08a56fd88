#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "recon/projections/source.hpp"

namespace recon {

/// Gives the views of a scan that is stored as one sinogram for each detector row, from the top down.
///
/// Each view has a row in every sinogram. So a sinogram is read for a whole block of views at a time, and the
/// last two blocks are kept.
class SinogramSource final : public ProjectionSource {
 public:
  explicit SinogramSource(std::shared_ptr<const ProjectionSource> sinograms);

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Index view, Range rows, std::span<std::byte> out) const override;

 private:
  struct Block {
    Range views;
    std::vector<std::vector<std::byte>> rows;  ///< Each detector row's part is empty until it is needed.
  };

  std::shared_ptr<const ProjectionSource> sinograms_;
  SourceInfo info_;
  Index block_views_;
  mutable std::mutex mutex_;
  mutable std::array<Block, 2> blocks_;  // The first is the one that was read from last.
};

}  // namespace recon
