#pragma once

#include "app/core/setup/resolve.hpp"

namespace recon::app {

/// Fills in the stack of a scan whose own geometry is settled. With `measures`, the other scans are
/// inspected, and their places and grey values are matched to the middle one's.
void join_scans(Resolved& resolved, bool measures, const Context& context);

}  // namespace recon::app
