#pragma once

#include "recon/core/index.hpp"

namespace recon {

/// The most views in a batch or a group: their calibration must fit among a kernel's parameters.
inline constexpr Index kMostViewsAtOnce = 128;

}  // namespace recon
