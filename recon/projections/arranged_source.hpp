#pragma once

#include <memory>
#include <vector>

#include "recon/projections/source.hpp"

namespace recon {

/// Gives another source's images, turned and mirrored, then cropped.
class ArrangedSource final : public ProjectionSource {
 public:
  /// `views` picks and orders the views; empty means all.
  ArrangedSource(std::shared_ptr<const ProjectionSource> stored, Orientation orientation, Crop crop = {},
                 std::vector<Index> views = {});

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Index view, Range rows, std::span<std::byte> out) const override;
  [[nodiscard]] std::string name(Index view) const override { return stored_->name(stored_view(view)); }
  [[nodiscard]] std::vector<ViewTally> tallies() const override {
    const std::vector<ViewTally> all = stored_->tallies();
    std::vector<ViewTally> own(all.empty() ? 0 : info_.views);
    for (Index view = 0; view < std::ssize(own); ++view) own[view] = all[stored_view(view)];
    return own;
  }
  [[nodiscard]] const std::byte* place_on(const std::string& device, Index view) const override {
    const std::byte* stored = keeps_whole_rows() ? stored_->place_on(device, stored_view(view)) : nullptr;
    return stored != nullptr ? stored + crop_.top * info_.row_bytes() : nullptr;
  }

 private:
  [[nodiscard]] Index stored_view(Index view) const { return views_.empty() ? view : views_[view]; }
  [[nodiscard]] bool keeps_whole_rows() const;
  template <class Pixel>
  void rearrange(Index view, Range rows, std::span<Pixel> out) const;

  std::shared_ptr<const ProjectionSource> stored_;
  Orientation orientation_;
  Crop crop_;
  std::vector<Index> views_;
  SourceInfo info_;
};

}  // namespace recon
