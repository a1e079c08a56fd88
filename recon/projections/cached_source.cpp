#include "recon/projections/cached_source.hpp"

namespace recon {
namespace {

/// A scan up to this size is kept whole. Of a larger one only some rows more are read than were asked for, so
/// that the first read stays quick.
constexpr Index kSmallScanBytes = 512 * kMiB;
constexpr Index kSpareRows = 32;

}  // namespace

CachedSource::CachedSource(std::shared_ptr<const ProjectionSource> slow, Index bytes)
    : slow_(std::move(slow)),
      most_rows_(bytes / (slow_->info().row_bytes() * slow_->info().views)),
      bands_(slow_->info().views) {}

void CachedSource::read(Index view, Range rows, std::span<std::byte> out) const {
  if (rows.size() > most_rows_) {
    slow_->read(view, rows, out);
    return;
  }
  Band& band = bands_[view];
  const std::scoped_lock lock(band.mutex);
  if (intersection(band.rows, rows) != rows) {
    const Index height = info().size.rows;
    const bool whole = height <= most_rows_ && info().view_bytes() * info().views <= kSmallScanBytes;
    const Range kept =
        rows.widened(whole ? height : std::min(kSpareRows, (most_rows_ - rows.size()) / 2)).clamped(height);
    std::vector<std::byte> bytes(kept.size() * info().row_bytes());
    slow_->read(view, kept, bytes);
    band.rows = kept;
    band.bytes = std::move(bytes);
  }
  std::copy_n(&band.bytes[(rows.begin - band.rows.begin) * info().row_bytes()], out.size(), out.begin());
}

}  // namespace recon
