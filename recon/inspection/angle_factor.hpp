#pragma once

// A wrong step, or a wrong number of images for the arc, puts each view's opposite somewhere else in the
// scan. These functions take a narrow sinogram.

#include "recon/calibration/axis/sinogram.hpp"

namespace recon {

/// Takes what changes from view to view. Returns whether neighbouring views are alike in it, as they are if a
/// sample turns and not if only noise changes.
bool changes_smoothly(const Sinogram& changes);

/// Returns a factor for the angles only if opposite rays clearly differ without it, and agree with it. The
/// axis must be near `offset`.
std::optional<double> find_angle_factor(const Sinogram& sinogram, double offset, const Context& context);

}  // namespace recon
