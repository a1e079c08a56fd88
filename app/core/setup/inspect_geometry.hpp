#pragma once

// These functions hold the geometry against the projections. They do nothing unless the scan is nearly
// circular.

#include "app/core/setup/resolve.hpp"
#include "recon/inspection/trial_fit.hpp"

namespace recon::app {

/// Says how well an object on an upright axis explains a scan, at the best place and direction that were
/// found.
struct UprightFit {
  Unexplained left;
  Direction direction = Direction::undecided;
};
/// It stops trying once the share of the changes that is left is below `enough`.
UprightFit fit_upright(const Resolved& resolved, SampleStays stays, double enough, const Context& context);

/// Notes a contradiction if the step between the views is wrong. Sets a direction that is "auto", if that is
/// easily seen.
void inspect_angles(Resolved& resolved, const Context& context);

/// Measures the axis and the tilt if they were left open, and notes a contradiction if the axis or the
/// direction is wrong. What `measured` names has been measured already.
void inspect_axis(Resolved& resolved, AxisRequest measured, const Context& context);

}  // namespace recon::app
