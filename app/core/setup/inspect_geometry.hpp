#pragma once

// These functions hold the geometry against the projections. They do nothing unless the scan is nearly
// circular.

#include "app/core/setup/resolve.hpp"

namespace recon::app {

/// Says how well a scan fits an upright axis.
struct UprightFit {
  double score = 0;
  Direction direction = Direction::undecided;
};
UprightFit fit_upright(const Resolved& resolved, const Context& context);

/// Notes a contradiction if the step between the views is wrong. Sets a direction that is "auto", if that is
/// easily seen.
void inspect_angles(Resolved& resolved, const Context& context);

/// Measures the axis and the tilt if they were left open, and notes a contradiction if the axis or the
/// direction is wrong. What `measured` names has been measured already.
void inspect_axis(Resolved& resolved, AxisRequest measured, const Context& context);

}  // namespace recon::app
