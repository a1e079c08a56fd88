#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "recon/projections/source.hpp"

namespace recon {

/// Reads one band of a view from another source when it is first asked for, and never again.
class KeptSource final : public ProjectionSource {
 public:
  /// Views from `views` on, and reads that leave `rows`, pass through. `slow` must outlive this.
  KeptSource(const ProjectionSource& slow, Range rows, Index views);

  [[nodiscard]] const SourceInfo& info() const override { return slow_->info(); }
  void read(Index view, Range rows, std::span<std::byte> out) const override;
  [[nodiscard]] std::string name(Index view) const override { return slow_->name(view); }

 private:
  struct Band {
    std::mutex mutex;
    std::vector<std::byte> bytes;
  };

  const ProjectionSource* slow_;
  Range rows_;
  mutable std::vector<Band> bands_;
};

}  // namespace recon
