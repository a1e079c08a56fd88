#pragma once

// The correction of raw rows on the host, for whatever needs line integrals outside a back end.

#include "recon/projections/survey.hpp"

namespace recon {

/// Whole rows of one view. What is repaired is added to `tally`.
std::vector<float> read_line_integrals(const ProjectionSource& raw, const Survey& survey, Index view,
                                       Range rows, ViewTally* tally = nullptr);

}  // namespace recon
