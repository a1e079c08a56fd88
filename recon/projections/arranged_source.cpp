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
    : DerivedSource(std::move(stored)), orientation_(orientation), crop_(crop), views_(std::move(views)) {
  if (!keeps_whole_rows()) info_.scratch_bytes += info_.view_bytes();
  if (orientation.transpose) mark_as_slow();  // Any band needs every stored row.
  info_.size = crop.applied_to(orientation.applied_to(info_.size));
  if (!views_.empty()) info_.views = std::ssize(views_);
}

bool ArrangedSource::keeps_whole_rows() const {
  return orientation_ == Orientation{} && crop_.left == 0 && crop_.right == 0;
}

void ArrangedSource::read_at_home(Index view, Range rows, std::span<std::byte> out) const {
  const Range uncropped{rows.begin + crop_.top, rows.end + crop_.top};
  if (keeps_whole_rows()) {
    given_->read_at_home(stored_view(view), uncropped, out);
    return;
  }
  with_pixel_type(info_.type,
                  [&]<class Pixel>(Pixel) { rearrange(stored_view(view), uncropped, bytes_as<Pixel>(out)); });
}

template <class Pixel>
void ArrangedSource::rearrange(Index view, Range rows, std::span<Pixel> out) const {
  const ImageSize stored = given_->info().size;
  const ImageSize whole = orientation_.applied_to(stored);
  const Index width = info_.size.columns;
  const Range across =
      mirrored_if(orientation_.flip_columns, {crop_.left, crop_.left + width}, whole.columns);
  const Range down = mirrored_if(orientation_.flip_rows, rows, whole.rows);

  const Range stored_rows = orientation_.transpose ? across : down;
  const auto pixels = given_rows<Pixel>(view, stored_rows);

  const Index across_stride = orientation_.transpose ? stored.columns : 1;
  const Index down_stride = orientation_.transpose ? 1 : stored.columns;
  const Index first = (orientation_.flip_columns ? across.end - 1 : across.begin) * across_stride +
                      (orientation_.flip_rows ? down.end - 1 : down.begin) * down_stride -
                      stored_rows.begin * stored.columns;
  const Index per_column = orientation_.flip_columns ? -across_stride : across_stride;
  const Index per_row = orientation_.flip_rows ? -down_stride : down_stride;
  home_.run(steps::Rearrange<Pixel>{pixels.get() + first, per_row, per_column, out.data(), width},
            rows.size(), width);
}

}  // namespace recon
