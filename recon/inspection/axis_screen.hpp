#pragma once

// This is a quick look at how well opposite rays agree, in a few bands of a few hundred views. It says
// whether the geometry holds, and whether the slower search of find_axis() is called for.

#include "recon/calibration/axis/direction.hpp"
#include "recon/calibration/minimum.hpp"
#include "recon/projections/scan.hpp"

namespace recon {

/// A tilt that is less sure than this counts only if it is large.
inline constexpr double kSureTiltDeg = 0.12;

struct AxisScreen {
  /// This is near 1 if what changes from view to view is mirrored in the opposite views, and near 0 if
  /// nothing changes or the axis lies.
  double turning_score = 0;
  bool sample_moves = false;  ///< More than noise changes from view to view.
  /// Both are to be added to the geometry's column. The rough one is good to a hundredth of the width.
  std::optional<double> rough_columns;
  std::optional<Measured> columns;
  /// The column that fits varies so much from view to view, as a deviation. It is 0 if the sample kept still.
  double wander_px = 0;
  std::optional<Measured> tilt_deg;  ///< This too is to be added. It needs a full turn.
  bool seems_tilted = false;         ///< Few rays have opposites, and the axis may lean by enough to matter.
  Direction direction = Direction::undecided;
  bool direction_is_certain = false;
  /// This is set if the angles do not fit, but do so once they are multiplied by it.
  std::optional<double> angle_factor;
  std::optional<Measured> feed_mm;  ///< This is set if a helix's feed does not fit, and this one does.
};

/// The scan's path must have an analytic method. The result depends on the scan alone.
AxisScreen screen_axis(const Scan& scan, bool with_tilt, const Context& context);

Index screen_axis_bytes(const Scan& scan);

}  // namespace recon
