#pragma once

#include "recon/projections/source.hpp"

namespace recon {

/// Holds images in memory. Several threads may fill different views at once.
class MemorySource : public ProjectionSource {
 public:
  /// The images are of the size and type of `like`, and start as zeros.
  explicit MemorySource(const SourceInfo& like)
      : info_{.size = like.size, .views = like.views, .type = like.type, .counts = like.counts},
        bytes_(info_.views * info_.view_bytes()) {}

  [[nodiscard]] std::span<std::byte> view_bytes(Index view) {
    return std::span(bytes_).subspan(view * info_.view_bytes(), info_.view_bytes());
  }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Index view, Range rows, std::span<std::byte> out) const override {
    std::copy_n(&bytes_[view * info_.view_bytes() + rows.begin * info_.row_bytes()], out.size(), out.begin());
  }

 private:
  SourceInfo info_;
  std::vector<std::byte> bytes_;
};

}  // namespace recon
