#include "recon/projections/acquisition.hpp"

#include "recon/projections/arranged_source.hpp"
#include "recon/projections/binned_source.hpp"
#include "recon/projections/inverted_source.hpp"

namespace recon {

void Acquisition::reorient(Orientation orientation) {
  geometry.reorient(orientation);
  for (auto* source : sources()) {
    if (*source) *source = std::make_shared<ArrangedSource>(*source, orientation);
  }
}

Orientation Acquisition::stand_upright() {
  const Orientation orientation = upright_turn(geometry, orbit);
  if (orientation != Orientation{}) reorient(orientation);
  return orientation;
}

bool Acquisition::has_negatives() const {
  return std::ranges::any_of(std::array{&projections, &flats, &late_flats, &darks},
                             [](const auto* source) { return *source && (*source)->info().black > 0; });
}

void Acquisition::invert_negatives() {
  const bool tagged = has_negatives();
  for (auto* source : {&projections, &flats, &late_flats, &darks}) {
    if (!*source) continue;
    const SourceInfo& info = (*source)->info();
    const double black = tagged || info.type != PixelType::uint16 ? info.black : UINT16_MAX;
    if (black > 0) *source = std::make_shared<InvertedSource>(*source, black);
  }
}

void Acquisition::bin(ImageSize block) {
  reopen = nullptr;
  // One bad pixel marks its block. Too many large blocks would be marked, and they dilute the pixel anyway.
  if (block.pixels() > 9) bad_pixels = nullptr;
  geometry.crop({0, 0, geometry.size.columns % block.columns, geometry.size.rows % block.rows});
  geometry.rescale_pixels({geometry.size.columns / block.columns, geometry.size.rows / block.rows},
                          static_cast<double>(block.columns), static_cast<double>(block.rows));
  for (auto* source : sources()) {
    if (*source) *source = std::make_shared<BinnedSource>(*source, block);
  }
}

void Acquisition::keep_views(const std::vector<Index>& views) {
  const auto pick = [&]<class Value>(std::vector<Value>& items) {
    std::vector<Value> picked(views.size());
    std::ranges::transform(views, picked.begin(), [&](Index view) { return items[view]; });
    items = std::move(picked);
  };
  reopen = nullptr;
  pick(geometry.views);
  if (!exposure.empty()) pick(exposure);
  if (!moments.empty()) pick(moments);
  projections = std::make_shared<ArrangedSource>(projections, Orientation{}, Crop{}, views);
}

}  // namespace recon
