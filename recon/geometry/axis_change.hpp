#pragma once

#include "recon/geometry/orbit.hpp"

namespace recon {

/// These amounts are added to a scan's axis column and axis tilt.
struct AxisChange {
  double columns = 0;
  double tilt_deg = 0;
};

/// Moves the images, and turns each detector in its plane about the ray that meets the axis level with the
/// source, or in laminography at right angles to the detector.
void change_axis(Geometry& geometry, const Orbit& orbit, AxisChange change);

/// Gives the point of the axis that the ray at right angles to the detector passes. For a detector that lies
/// level, it is the middle ray's.
Vec3 axis_point_in_beam(const View& view, const Orbit& orbit);

/// Adds to the lean of the axis, about that point.
void change_lean(Geometry& geometry, Orbit& orbit, double lean_deg);

/// Makes the scan turn the other way.
void reverse_rotation(Geometry& geometry, const Orbit& orbit);

}  // namespace recon
