#pragma once

#include "recon/geometry/orbit.hpp"

namespace recon {

/// These amounts are added to a scan's axis column and axis tilt.
struct AxisChange {
  double columns = 0;
  double tilt_deg = 0;
};

/// Moves the images, and turns each detector in its plane about the ray through the orbit's centre.
void change_axis(Geometry& geometry, const Orbit& orbit, AxisChange change);

/// Makes the scan turn the other way.
void reverse_rotation(Geometry& geometry, const Orbit& orbit);

}  // namespace recon
