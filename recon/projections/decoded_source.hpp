#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <stop_token>

#include "recon/projections/source.hpp"

namespace recon {

/// Decodes each part of a slower source once, when it is first asked for, and keeps it in memory or in a
/// file.
class DecodedSource final : public ProjectionSource {
 public:
  /// Returns how many floats a file must hold.
  static Index file_floats(const SourceInfo& info) {
    return ceil_div(info.views * info.view_bytes(), kFloatBytes);
  }

  /// Without a mapped file, all views count as resident. One read may decode the whole scan, so it heeds
  /// `stop`.
  /// `in_bands` matters only if the source has bands.
  DecodedSource(std::shared_ptr<const ProjectionSource> slow, bool in_bands, std::shared_ptr<float> file,
                std::stop_token stop);

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Index view, Range rows, std::span<std::byte> out) const override;
  [[nodiscard]] std::string name(Index view) const override { return slow_->name(view); }

 private:
  [[nodiscard]] Range rows_of(Index band) const;
  [[nodiscard]] std::span<std::byte> place_of(Index view, Index band) const;
  void decode(Index view, Index band) const;
  void require_decoded(Index view, Index band) const;
  void forget(std::span<std::byte> place) const;

  std::shared_ptr<const ProjectionSource> slow_;
  SourceInfo info_;
  Index band_rows_;
  bool on_disk_;
  std::shared_ptr<void> store_;  // It holds the first band of all views, then the second, and so on.
  std::stop_token stop_;
  /// Separate images have a lock and a count each. A stream has one lock, and counts the views of each band.
  mutable std::vector<std::mutex> locks_;
  mutable std::vector<std::atomic<Index>> decoded_;
};

}  // namespace recon
