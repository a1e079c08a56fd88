#include "recon/projections/row_cache.hpp"

namespace recon {

RowCache::RowCache(std::shared_ptr<const ProjectionSource> slow, Rule rule)
    : slow_(std::move(slow)), info_(slow_->info()), rule_(std::move(rule)), bands_(slow_->info().views) {}

std::shared_ptr<const ProjectionSource> RowCache::of_recent_rows(std::shared_ptr<const ProjectionSource> slow,
                                                                 Index bytes) {
  // A small scan is kept whole. Of a larger one only a few more rows are read than were asked for, so that
  // the first read stays quick.
  constexpr Index kSmallScanBytes = 512 * kMiB;
  constexpr Index kSpareRows = 32;
  const SourceInfo info = slow->info();
  const Index height = info.size.rows;
  const Index most_rows = bytes / (info.row_bytes() * info.views);
  const bool whole = height <= most_rows && info.view_bytes() * info.views <= kSmallScanBytes;
  return std::make_shared<RowCache>(std::move(slow), [=](Index /*view*/, Range rows) {
    if (rows.size() > most_rows) return Range{};
    return rows.widened(whole ? height : std::min(+kSpareRows, (most_rows - rows.size()) / 2))
        .clamped(height);
  });
}

std::shared_ptr<const ProjectionSource> RowCache::of_band(std::shared_ptr<const ProjectionSource> slow,
                                                          Range band, Index views) {
  if (views == 0) return slow;
  return std::make_shared<RowCache>(
      std::move(slow), [=](Index view, Range /*rows*/) { return view < views ? band : Range{}; });
}

std::shared_ptr<RowCache> RowCache::of_chosen_views(std::shared_ptr<const ProjectionSource> slow,
                                                    Index most) {
  auto cache = std::make_shared<RowCache>(std::move(slow), nullptr);
  cache->info_.resident_bytes += most * cache->info_.view_bytes();
  cache->info_.slow = false;
  cache->keep_only({});
  return cache;
}

void RowCache::keep_only(std::array<Range, 2> views) {
  const auto is_kept = [views](Index view) { return views[0].contains(view) || views[1].contains(view); };
  rule_ = [is_kept, all = Range{0, info_.size.rows}](Index view, Range /*rows*/) {
    return is_kept(view) ? all : Range{};
  };
  for (Index view = 0; view < info_.views; ++view) {
    if (is_kept(view)) continue;
    bands_[view].rows = {};
    bands_[view].bytes = std::vector<std::byte>();
  }
}

std::unique_lock<std::mutex> RowCache::load(Index view, Range rows) const {
  Band& band = bands_[view];
  std::unique_lock lock(band.mutex);
  if (intersection(band.rows, rows) != rows) {
    const Range wanted = rule_(view, rows);
    std::vector<std::byte> bytes(wanted.size() * info().row_bytes());
    slow_->read(view, wanted, bytes);
    band.rows = wanted;
    band.bytes = std::move(bytes);
  }
  return lock;
}

void RowCache::read(Index view, Range rows, std::span<std::byte> out) const {
  if (intersection(rule_(view, rows), rows) != rows) {
    slow_->read(view, rows, out);
    return;
  }
  const std::unique_lock lock = load(view, rows);
  const Band& band = bands_[view];
  std::copy_n(&band.bytes[(rows.begin - band.rows.begin) * info().row_bytes()], out.size(), out.begin());
}

}  // namespace recon
