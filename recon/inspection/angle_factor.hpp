#pragma once

// A wrong step, or a wrong number of images for the arc, puts each view's opposite somewhere else in the
// scan. These functions take a narrow sinogram of what changes from view to view.

#include "recon/calibration/axis/sinogram.hpp"

namespace recon {

/// Returns whether neighbouring views are alike, as they are if a sample turns and not if only noise changes.
bool changes_smoothly(const Sinogram& changes);

/// Returns a factor for the angles only if opposite rays clearly differ without it, and agree with it.
std::optional<double> find_angle_factor(const Sinogram& changes, const Context& context);

}  // namespace recon
