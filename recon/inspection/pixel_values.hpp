#pragma once

#include "recon/inspection/sample.hpp"

namespace recon {

/// Throws Contradiction if the pixels are not what the scan file says: negatives, logarithms or counts in the
/// place of one another, clipped at full scale, or darker than the dark.
void check_pixel_values(const Acquisition& scan, const Thumbnails& small, const Context& context);

}  // namespace recon
