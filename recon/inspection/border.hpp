#pragma once

#include "recon/inspection/sample.hpp"

namespace recon {

/// Returns the lines at each edge that never see the beam, with the half-shadow beside them.
Crop find_dark_border(const Extremes& pixels);

}  // namespace recon
