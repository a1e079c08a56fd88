#pragma once

#include "recon/projections/source.hpp"

namespace recon {

/// Makes its images from another source's by image steps, wherever those lie.
class DerivedSource : public ProjectionSource {
 public:
  [[nodiscard]] const SourceInfo& info() const final { return info_; }
  [[nodiscard]] std::string name(Index view) const override { return given_->name(view); }
  [[nodiscard]] Site home() const final { return home_; }

  void read(Index view, Range rows, std::span<std::byte> out) const final {
    home_.fetch(out, [&](std::span<std::byte> there) { read_at_home(view, rows, there); });
  }
  void read_at_home(Index view, Range rows, std::span<std::byte> out) const override = 0;

 protected:
  explicit DerivedSource(std::shared_ptr<const ProjectionSource> given)
      : given_(std::move(given)), home_(given_->home()), info_(given_->info()) {}

  /// A GPU makes images again sooner than the host could hand them back.
  void mark_as_slow() { info_.slow = home_.gpu() == nullptr; }

  template <class Pixel>
  [[nodiscard]] std::shared_ptr<Pixel> given_rows(Index view, Range rows) const {
    const Index count = rows.size() * given_->info().size.columns;
    std::shared_ptr<Pixel> pixels = home_.allocate<Pixel>(count);
    given_->read_at_home(view, rows, std::as_writable_bytes(std::span(pixels.get(), count)));
    return pixels;
  }

  std::shared_ptr<const ProjectionSource> given_;
  Site home_;
  SourceInfo info_;
};

}  // namespace recon
