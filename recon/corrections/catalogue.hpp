#pragma once

#include "recon/projections/correction.hpp"

namespace recon {

/// Gives every correction that recon has, each turned off.
Corrections all_corrections();

}  // namespace recon
