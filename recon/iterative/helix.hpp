#pragma once

#include "recon/geometry/field_of_view.hpp"

namespace recon {

/// Returns the part of a helix's field of view whose slices are seen from all directions. `level` is the
/// field of view that the scan would have if its source stayed at the height of the orbit's centre.
FieldOfView::Cylinder complete_part_of_helix(const Geometry& geometry, const Orbit& orbit,
                                             const FieldOfView::Cylinder& level, bool needs_full_turn);

}  // namespace recon
