#pragma once

#include "recon/projections/derived_source.hpp"

namespace recon {

/// Gives another source's images, turned and mirrored, then cropped.
class ArrangedSource final : public DerivedSource {
 public:
  /// `views` picks and orders the views; empty means all.
  ArrangedSource(std::shared_ptr<const ProjectionSource> stored, Orientation orientation, Crop crop = {},
                 std::vector<Index> views = {});

  void read_at_home(Index view, Range rows, std::span<std::byte> out) const override;
  [[nodiscard]] std::string name(Index view) const override { return given_->name(stored_view(view)); }
  [[nodiscard]] std::vector<ViewTally> tallies() const override {
    const std::vector<ViewTally> all = given_->tallies();
    std::vector<ViewTally> own(all.empty() ? 0 : info_.views);
    for (Index view = 0; view < std::ssize(own); ++view) own[view] = all[stored_view(view)];
    return own;
  }

 private:
  [[nodiscard]] Index stored_view(Index view) const { return views_.empty() ? view : views_[view]; }
  [[nodiscard]] bool keeps_whole_rows() const;
  template <class Pixel>
  void rearrange(Index view, Range rows, std::span<Pixel> out) const;

  Orientation orientation_;
  Crop crop_;
  std::vector<Index> views_;
};

}  // namespace recon
