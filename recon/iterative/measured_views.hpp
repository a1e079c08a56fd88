#pragma once

#include "recon/iterative/problem.hpp"
#include "recon/projections/survey.hpp"
#include "recon/projectors/processor.hpp"

namespace recon {

struct LoadedViews {
  double squares = 0;              ///< the sum over all values
  std::vector<ViewTally> tallies;  ///< for each view of the scan
};

/// Corrects and rebins the problem's views, weights them as the forward projector does, and puts them in
/// `pixels`.
LoadedViews load_views(const Acquisition& scan, const Survey& survey, const Problem& problem,
                       Processor& processor, float* pixels, const Means& means);

/// What each reading thread takes, besides the source's scratch.
Index view_loading_bytes(const Problem& problem);

}  // namespace recon
