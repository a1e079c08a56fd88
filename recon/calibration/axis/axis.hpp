#pragma once

#include <optional>

#include "recon/calibration/axis/direction.hpp"
#include "recon/calibration/minimum.hpp"
#include "recon/projections/scan.hpp"

namespace recon {

inline constexpr Index kLeastRowsForTilt = 8;

/// This says what is to be measured besides the axis's column. The geometry's other values are trusted.
struct AxisQuestion {
  bool tilt = false;
  bool lean = false;   ///< The scan is then taken for laminography.
  bool feed = false;   ///< The scan is then taken for a helix.
  bool quick = false;  ///< The search then works on a copy that is small beside the scan.
};

/// The first three values are to be added to the geometry's. Each is absent if the data cannot decide it.
struct AxisEstimate {
  std::optional<Measured> columns;
  std::optional<Measured> tilt_deg;
  std::optional<Measured> lean_deg;
  /// This is how far the source rises in a turn. It comes unasked if the geometry's is clearly wrong.
  std::optional<Measured> feed_mm;
  Direction direction = Direction::undecided;
  std::string method;
};

/// Measures the axis from the projections, wherever on the detector it is. The result depends on the scan
/// alone, and is empty for a path that has no analytic method.
AxisEstimate find_axis(const Scan& scan, AxisQuestion question, const Context& context);

Index find_axis_bytes(const Scan& scan, AxisQuestion question = {});

/// Gives a quick, coarse measure of a circle's tilt. The axis lies `columns` from the geometry's.
std::optional<Measured> glimpse_tilt(const Scan& scan, double columns, bool reversed, const Context& context);

Index glimpse_tilt_bytes(const Scan& scan);

}  // namespace recon
