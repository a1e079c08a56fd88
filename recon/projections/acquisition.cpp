#include "recon/projections/acquisition.hpp"

#include "recon/projections/arranged_source.hpp"

namespace recon {

void Acquisition::stand_upright() {
  const Orientation orientation = standing_orientation(geometry, orbit);
  if (orientation == Orientation{}) return;
  geometry.reorient(orientation);
  for (auto* source : {&projections, &flats, &darks}) {
    if (*source) *source = std::make_shared<ArrangedSource>(*source, orientation);
  }
}

}  // namespace recon
