#pragma once

#include "recon/analytic/setup.hpp"
#include "recon/projections/scan.hpp"

namespace recon {

/// This makes the slices by which a trial axis of a circle is judged. Each comes three times, with the axis
/// nudged to either side and left alone. The three share all the work but their last additions, so they cost
/// far less than three runs of FDK.
class TrialSlices {
 public:
  /// The scan must hold its line integrals as floats, and outlive this. A slice has `side` x `side` voxels of
  /// the pixels' size at the axis.
  TrialSlices(const Acquisition& scan, Index side);

  /// Returns the slices `height_px` rows above the source, for an axis that lies -`nudge`, 0 and `nudge`
  /// columns further right. The filter is smooth, and the corners are left out. Threads may call it at once.
  [[nodiscard]] std::array<std::vector<float>, 3> at(double height_px, double nudge) const;

 private:
  const Acquisition* scan_;
  FdkSetup fdk_;
  std::vector<float> column_weights_;  // Each view has one line.
};

}  // namespace recon
