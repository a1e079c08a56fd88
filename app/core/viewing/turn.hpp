#pragma once

// A grid is turned about its x, then its y, then its z, as volume.turn_deg does it.

#include "recon/geometry/volume_grid.hpp"

namespace recon::app {

using TurnDeg = std::array<double, 3>;

/// Gives the same grid if there is no turn, and otherwise one of cubic voxels that just covers it.
VolumeGrid turned_grid(const VolumeGrid& grid, const TurnDeg& turn);

/// Adds the least turn within a slice that makes a line there level or upright. The line's lengths along the
/// plane's two axes are in one unit.
TurnDeg levelling(const TurnDeg& turn, Plane plane, double across, double up);

/// Returns the fractional indices at which a point lies.
std::array<double, 3> indices_of(const VolumeGrid& grid, Vec3 point);

}  // namespace recon::app
