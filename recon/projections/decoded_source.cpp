#include "recon/projections/decoded_source.hpp"

#include "recon/core/error.hpp"
#include "recon/core/memory.hpp"

namespace recon {

DecodedSource::DecodedSource(std::shared_ptr<const ProjectionSource> slow, bool in_bands,
                             std::shared_ptr<float> file, std::stop_token stop)
    : slow_(std::move(slow)),
      info_(slow_->info()),
      band_rows_(in_bands && info_.sequential && info_.band_rows > 0 ? info_.band_rows : info_.size.rows),
      on_disk_(file != nullptr),
      store_(std::move(file)),
      stop_(std::move(stop)),
      locks_(info_.sequential ? 1 : info_.views),
      decoded_(info_.sequential ? ceil_div(info_.size.rows, band_rows_) : info_.views) {
  if (band_rows_ < info_.size.rows) info_.resident_bytes = info_.band_bytes;
  if (on_disk_) {
    info_.scratch_bytes += band_rows_ * info_.row_bytes();
  } else {
    const Index bytes = info_.views * info_.view_bytes();
    store_.reset(operator new(bytes), [](void* memory) { operator delete(memory); });
    info_.resident_bytes += bytes;
  }
  info_.slow = info_.sequential = false;
  info_.band_rows = 0;
}

Range DecodedSource::rows_of(Index band) const {
  return Range{0, info_.size.rows}.piece(band * band_rows_, band_rows_);
}

std::span<std::byte> DecodedSource::place_of(Index view, Index band) const {
  const Range rows = rows_of(band);
  return {static_cast<std::byte*>(store_.get()) +
              (rows.begin * info_.views + view * rows.size()) * info_.row_bytes(),
          static_cast<std::size_t>(rows.size() * info_.row_bytes())};
}

void DecodedSource::forget(std::span<std::byte> place) const {
  if (!on_disk_) return;
  // The system maps a page's neighbours with it.
  constexpr Index kNeighbourBytes = 2 * kMiB;
  auto* file = static_cast<std::byte*>(store_.get());
  const Index begin = (place.data() - file) / kPageBytes * kPageBytes;
  const Range near = Range{begin, begin + std::ssize(place)}
                         .widened(kNeighbourBytes)
                         .clamped(info_.views * info_.view_bytes());
  forget_mapped_pages({file + near.begin, file + near.end});
}

void DecodedSource::decode(Index view, Index band) const {
  throw_if_stopped(stop_);
  slow_->read(view, rows_of(band), place_of(view, band));
  forget(place_of(view, band));
}

void DecodedSource::require_decoded(Index view, Index band) const {
  if (!slow_->info().sequential) {
    const std::scoped_lock lock(locks_[view]);
    if (decoded_[view] == 0) decode(view, band);
    decoded_[view] = 1;
    return;
  }
  std::atomic<Index>& done = decoded_[band];
  if (view < done) return;
  // A stream is never wound back, and a band is finished before the next takes its place in the source's
  // cache.
  const Index wanted = decoded_.size() > 1 ? info_.views : view + 1;
  for (const std::scoped_lock lock(locks_.front()); done < wanted; ++done) decode(done, band);
}

void DecodedSource::read(Index view, Range rows, std::span<std::byte> out) const {
  const Index row_bytes = info_.row_bytes();
  for (Index band = rows.begin / band_rows_; band * band_rows_ < rows.end; ++band) {
    require_decoded(view, band);
    const Range part = intersection(rows, rows_of(band));
    const std::span from =
        place_of(view, band).subspan((part.begin - band * band_rows_) * row_bytes, part.size() * row_bytes);
    std::ranges::copy(from, out.begin() + (part.begin - rows.begin) * row_bytes);
    forget(from);
  }
}

}  // namespace recon
