#pragma once

#include "recon/inspection/sample.hpp"

namespace recon {

/// Returns the runs of stuck, hot and dead pixels, counted row by row. Whole columns and rows, such as the
/// gaps between modules, are among them.
std::vector<Range> find_defects(Extremes pixels);

}  // namespace recon
