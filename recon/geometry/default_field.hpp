#pragma once

#include "recon/geometry/field_of_view.hpp"

namespace recon {

/// Returns the cylinder that a default volume covers, or nothing if no point of the axis is always seen. It
/// is the field of view, but stays the same when the axis moves or tilts a little, so that volumes from
/// before and after a calibration can be compared.
std::optional<FieldOfView::Cylinder> default_field(Geometry geometry, const Orbit& orbit,
                                                   const OpenEdges& open_edges);

}  // namespace recon
