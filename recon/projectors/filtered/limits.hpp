#pragma once

#include "recon/core/index.hpp"

namespace recon {

/// No batch or group has more views, since their calibration must fit among a kernel's parameters.
inline constexpr Index kMostViewsAtOnce = 128;

}  // namespace recon
