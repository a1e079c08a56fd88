#pragma once

#include <span>

#include "recon/projections/raster.hpp"

namespace recon {

// These functions take views of line integrals, in their order.

/// Returns whether the views change slowly, one way only, and alike to both sides of an upright line. Those
/// of a round sample that is squeezed or filled during the scan do.
bool changes_as_a_round_body(std::span<const Raster> views);

/// Returns whether the views all show one shadow, which a body can cast if it is round
/// about a lying axis, and not if that stands upright. A stack of discs is an example.
bool is_round_about_a_lying_axis(std::span<const Raster> views);

}  // namespace recon
