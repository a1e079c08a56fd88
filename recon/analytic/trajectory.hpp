#pragma once

#include "recon/core/error.hpp"
#include "recon/geometry/orbit.hpp"

namespace recon {

/// Throws InputError, with the reason, unless the scan is near enough to a circle for FDK.
void check_trajectory(const Geometry& geometry, const Orbit& orbit, Warnings& warnings);
bool is_nearly_circular(const Geometry& geometry, const Orbit& orbit);

/// Lays a one-row scan into the single plane in which its rays pass the axis. A tilt or a wobble of more than
/// half a pixel would otherwise leave no point that every view sees.
void flatten_fan_beam(Geometry& geometry, Orbit& orbit);

}  // namespace recon
