#include "recon/projections/kept_source.hpp"

namespace recon {

KeptSource::KeptSource(const ProjectionSource& slow, Range rows, Index views)
    : slow_(&slow), rows_(rows), bands_(views) {}

void KeptSource::read(Index view, Range rows, std::span<std::byte> out) const {
  if (view >= std::ssize(bands_) || intersection(rows_, rows) != rows) {
    slow_->read(view, rows, out);
    return;
  }
  Band& band = bands_[view];
  if (const std::scoped_lock lock(band.mutex); band.bytes.empty()) {
    std::vector<std::byte> bytes(rows_.size() * info().row_bytes());
    slow_->read(view, rows_, bytes);
    band.bytes = std::move(bytes);
  }
  std::copy_n(&band.bytes[(rows.begin - rows_.begin) * info().row_bytes()], out.size(), out.begin());
}

}  // namespace recon
