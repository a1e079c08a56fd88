#pragma once

#include "recon/core/error.hpp"
#include "recon/geometry/orbit.hpp"

namespace recon {

/// These are the paths that have an analytic method.
enum class Path : std::uint8_t { circle, laminography, helix, other };

/// Throws InputError, with the reason, for any other path.
Path check_trajectory(const Geometry& geometry, const Orbit& orbit, Warnings& warnings);
Path path_of(const Geometry& geometry, const Orbit& orbit);
inline bool is_nearly_circular(const Geometry& geometry, const Orbit& orbit) {
  return path_of(geometry, orbit) == Path::circle;
}

/// Lays a one-row scan into the single plane in which its rays pass the axis. A tilt or a wobble of more than
/// half a pixel would otherwise leave no point that every view sees.
void flatten_fan_beam(Geometry& geometry, Orbit& orbit);

}  // namespace recon
