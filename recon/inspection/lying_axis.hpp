#pragma once

#include "recon/inspection/sample.hpp"

namespace recon {

/// A sample that turns about an upright axis keeps the sum of each row, and changes that of each column. This
/// returns whether it is the other way round. That is only a suspicion, since a wide plate does the same.
bool sample_moves_up_and_down(const Thumbnails& small);

}  // namespace recon
