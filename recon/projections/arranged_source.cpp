#include "recon/projections/arranged_source.hpp"

#include <utility>

namespace recon {
namespace {

Range mirrored_if(bool flip, Range range, Index count) {
  return flip ? Range{count - range.end, count - range.begin} : range;
}

}  // namespace

ArrangedSource::ArrangedSource(std::shared_ptr<const ProjectionSource> stored, Orientation orientation,
                               Crop crop, std::vector<Index> views)
    : stored_(std::move(stored)),
      orientation_(orientation),
      crop_(crop),
      views_(std::move(views)),
      info_(stored_->info()) {
  if (!keeps_whole_rows()) info_.scratch_bytes += info_.view_bytes();
  if (orientation.transpose) info_.slow = true;  // Any band needs every stored row.
  info_.size = crop.applied_to(orientation.applied_to(info_.size));
  if (!views_.empty()) info_.views = std::ssize(views_);
}

bool ArrangedSource::keeps_whole_rows() const {
  return orientation_ == Orientation{} && crop_.left == 0 && crop_.right == 0;
}

void ArrangedSource::read(Index view, Range rows, std::span<std::byte> out) const {
  const Range uncropped{rows.begin + crop_.top, rows.end + crop_.top};
  if (keeps_whole_rows()) {
    stored_->read(stored_view(view), uncropped, out);
    return;
  }
  with_pixel_type(info_.type,
                  [&]<class Pixel>(Pixel) { rearrange(stored_view(view), uncropped, bytes_as<Pixel>(out)); });
}

template <class Pixel>
void ArrangedSource::rearrange(Index view, Range rows, std::span<Pixel> out) const {
  const ImageSize stored = stored_->info().size;
  const ImageSize whole = orientation_.applied_to(stored);
  const Index width = info_.size.columns;
  const Range across =
      mirrored_if(orientation_.flip_columns, {crop_.left, crop_.left + width}, whole.columns);
  const Range down = mirrored_if(orientation_.flip_rows, rows, whole.rows);

  const Range stored_rows = orientation_.transpose ? across : down;
  std::vector<Pixel> pixels(stored_rows.size() * stored.columns);
  stored_->read(view, stored_rows, std::as_writable_bytes(std::span(pixels)));

  const Index across_stride = orientation_.transpose ? stored.columns : 1;
  const Index down_stride = orientation_.transpose ? 1 : stored.columns;
  const Index first = (orientation_.flip_columns ? across.end - 1 : across.begin) * across_stride +
                      (orientation_.flip_rows ? down.end - 1 : down.begin) * down_stride -
                      stored_rows.begin * stored.columns;
  const Index per_column = orientation_.flip_columns ? -across_stride : across_stride;
  const Index per_row = orientation_.flip_rows ? -down_stride : down_stride;

  constexpr Index kStripe = 64;  // Copying this many columns at a time keeps a transposition in the cache.
  for (Index left = 0; left < width; left += kStripe) {
    for (Index row = 0; row < rows.size(); ++row) {
      for (Index column = left; column < std::min(left + kStripe, width); ++column) {
        out[row * width + column] = pixels[first + row * per_row + column * per_column];
      }
    }
  }
}

}  // namespace recon
