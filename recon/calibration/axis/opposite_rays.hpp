#pragma once

// A line through the sample that was measured from both ends gives the same integral twice, but only if the
// axis is where the geometry says.

#include "recon/calibration/axis/direction.hpp"
#include "recon/calibration/axis/offset.hpp"
#include "recon/calibration/axis/sinogram.hpp"

namespace recon {

/// Returns the views in which some ray has its opposite in another view.
std::vector<Index> views_with_opposites(const Acquisition& scan);

struct RoughMatch {
  double offset = 0;
  double score = 0;  ///< It is 1 for a perfect match over the whole width, and 0 for no match.
};

/// Searches the whole detector, to about a column. `reversed` takes the scan to turn the other way.
RoughMatch search_opposites(const Sinogram& sinogram, bool reversed, const Context& context);

/// This holds the best offset for each direction of rotation. An offset is absent if it is not clear.
struct FineMatch {
  std::optional<Offset> given;
  std::optional<Offset> other;
  Direction direction = Direction::undecided;
  std::vector<double>
      gains;  ///< For each group of views, this is the log of the other mismatch over the given.
  /// If the groups clearly fit different offsets, as when the sample has moved, this is the deviation of
  /// those.
  double wander = 0;
};

/// Searches within `window` columns of `start`. Deviations come from leaving out groups of views in turn.
FineMatch match_both_ways(const Sinogram& sinogram, double start, double window, const Context& context);

struct OppositeFit {
  double correlation = 0;
  Index views = 0;  ///< This many views have a ray whose opposite was measured, or nearly so.
};

/// Gives the best correlation of opposite rays for any axis within `window` columns of `offset`.
OppositeFit best_opposites(const Sinogram& sinogram, bool reversed, double offset, Index window);

/// Returns 1 minus the correlation of opposite rays within `reach` columns of the geometry's axis, for the
/// offsets -`step`, 0 and `step`.
std::array<double, 3> opposite_mismatch(const Sinogram& sinogram, bool reversed, double reach, double step);

}  // namespace recon
