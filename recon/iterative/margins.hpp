#pragma once

#include "recon/iterative/problem.hpp"

namespace recon {

/// Continues each rebinned row of one of the problem's views into the margins, as the shadow of its layers.
/// Without that estimate the iterations would have nothing to tell them how much of the sample lies outside
/// the field of view, and any error in that amount shows as a bright or a dark rim.
std::shared_ptr<float> with_margins(const Site& site, std::shared_ptr<float> image, const Problem& problem,
                                    Index view);

}  // namespace recon
