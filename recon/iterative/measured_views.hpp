#pragma once

#include "recon/iterative/problem.hpp"
#include "recon/projections/scan.hpp"
#include "recon/projectors/projector.hpp"

namespace recon {

struct LoadedViews {
  double squares = 0;              ///< This sums the squares of all measured values.
  std::vector<ViewTally> tallies;  ///< There is one for each view of the scan.
};

/// Rebins the problem's views, weights them as the forward projector does, and puts them in
/// `pixels`.
LoadedViews load_views(const Scan& scan, const Problem& problem, Projector& projector, float* pixels,
                       const Context& context);

/// Returns the memory that each reading thread takes, besides the source's scratch.
Index view_loading_bytes(const Problem& problem);

}  // namespace recon
