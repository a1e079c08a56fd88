#pragma once

#include "recon/projections/scan.hpp"

namespace recon {

/// This says how one of two stacked scans must change to agree with the other where both see the sample.
struct OverlapMatch {
  bool overlaps = false;
  bool agrees = false;        ///< The two volumes are alike there, once they are shifted.
  std::optional<Vec3> shift;  ///< It is absent if too little changes along the axis.
  double gain = 1;
};

/// Both scans need an analytic method. The search reaches nearly half of a scan's height.
OverlapMatch match_overlap(const Scan& fixed, const Scan& moved, const Context& context);

Index match_overlap_bytes(const Scan& scan);

}  // namespace recon
