#pragma once

// These functions find the axis that gives the sharpest slice. That needs no opposite rays, and works far
// from the source's plane too.

#include "recon/calibration/axis/offset.hpp"
#include "recon/calibration/axis/sinogram.hpp"
#include "recon/calibration/reduced_scan.hpp"

namespace recon {

/// Returns the side of a slice that stays inside the field of view, whose edge is sharp wherever the axis is.
Index focus_side(const ReducedScan& reduced);

/// Returns the sharpness of each band's slice, with the axis -`nudge`, 0 and `nudge` columns from the
/// geometry's. All are 0 if the slices are too small.
std::vector<std::array<double, 3>> slice_sharpness(const ReducedScan& reduced, std::span<const Band> bands,
                                                   Index side, double nudge, const Context& context);

/// Searches within `window` columns of the geometry's axis. Leaves out the bands that have no clear peak.
std::vector<Offset> find_focus(const ReducedScan& reduced, std::span<const Band> bands, double window,
                               const Context& context);

}  // namespace recon
