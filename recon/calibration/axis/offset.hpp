#pragma once

#include <span>

namespace recon {

/// How far the axis lies to the right of where the geometry has it, at one height.
struct Offset {
  double columns = 0;
  double deviation = 0;  ///< one standard deviation
  double height_px = 0;
};

/// Offset = at_source + slope * height.
struct OffsetLine {
  double at_source = 0;
  double slope = 0;
  double middle_height_px = 0;  ///< where the line is surest
  double deviation = 0;         ///< there
};

/// Weighted least squares through the largest set of offsets that lie within `tolerance` columns of a line.
/// The slope needs three of them. The deviation grows with the scatter about the line. There must be an
/// offset.
OffsetLine fit_line(std::span<const Offset> offsets, bool with_slope, double tolerance);

}  // namespace recon
