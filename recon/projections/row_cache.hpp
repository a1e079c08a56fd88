#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "recon/projections/source.hpp"

namespace recon {

/// Keeps one band of rows for each view of a slower source.
class RowCache final : public ProjectionSource {
 public:
  /// A rule gives the band to keep when these rows of a view are missed. If that does not hold them, the read
  /// passes through.
  using Rule = std::function<Range(Index view, Range rows)>;

  RowCache(std::shared_ptr<const ProjectionSource> slow, Rule rule);

  /// Keeps the rows round those that were last read, within so many bytes.
  static std::shared_ptr<const ProjectionSource> of_recent_rows(std::shared_ptr<const ProjectionSource> slow,
                                                                Index bytes);
  /// Reads this band of the first so many views once, and never again.
  static std::shared_ptr<const ProjectionSource> of_band(std::shared_ptr<const ProjectionSource> slow,
                                                         Range band, Index views);

  /// Keeps no view until keep_only() is called, and then at most so many.
  static std::shared_ptr<RowCache> of_chosen_views(std::shared_ptr<const ProjectionSource> slow, Index most);
  /// From now on these views are kept whole, and the others are dropped. No thread may be reading.
  void keep_only(std::array<Range, 2> views);

  [[nodiscard]] std::vector<ViewTally> tallies() const override { return slow_->tallies(); }
  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Index view, Range rows, std::span<std::byte> out) const override;
  [[nodiscard]] std::string name(Index view) const override { return slow_->name(view); }

 private:
  struct Band {
    std::mutex mutex;
    Range rows;
    std::vector<std::byte> bytes;
  };

  /// Returns the view's band, locked and holding `rows`.
  std::unique_lock<std::mutex> load(Index view, Range rows) const;

  std::shared_ptr<const ProjectionSource> slow_;
  SourceInfo info_;
  Rule rule_;
  mutable std::vector<Band> bands_;
};

}  // namespace recon
