#pragma once

// These functions find the axis that gives the sharpest slice. That needs no opposite rays, and works far
// from the source's plane too.

#include "recon/calibration/axis/offset.hpp"
#include "recon/calibration/reduced_scan.hpp"

namespace recon {

/// Returns the side of a slice that stays inside the field of view, whose edge is sharp wherever the axis is.
Index focus_side(const ReducedScan& reduced);

/// Returns 0 if the slice is too small.
double slice_sharpness(const ReducedScan& reduced, double height_px, Index side, const Context& context);

/// Searches within `window` columns of the geometry's axis. Returns nothing if there is no clear peak.
std::optional<Offset> find_focus(const ReducedScan& reduced, double height_px, double window,
                                 const Context& context);

}  // namespace recon
