#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "recon/projections/source.hpp"

namespace recon {

/// Keeps, for each view of another source, the rows round those that were last read.
class CachedSource final : public ProjectionSource {
 public:
  /// Holds at most `bytes`. A read that is larger than a view's share passes through.
  CachedSource(std::shared_ptr<const ProjectionSource> slow, Index bytes);

  [[nodiscard]] const SourceInfo& info() const override { return slow_->info(); }
  void read(Index view, Range rows, std::span<std::byte> out) const override;
  [[nodiscard]] std::string name(Index view) const override { return slow_->name(view); }

 private:
  struct Band {
    std::mutex mutex;
    Range rows;
    std::vector<std::byte> bytes;
  };

  std::shared_ptr<const ProjectionSource> slow_;
  Index most_rows_;
  mutable std::vector<Band> bands_;
};

}  // namespace recon
