#pragma once

#include <span>

namespace recon {

/// An offset says how far the axis lies to the right of where the geometry has it, at one height.
struct Offset {
  double columns = 0;
  double deviation = 0;  ///< This is one standard deviation.
  double height_px = 0;
};

/// The line is offset = at_source + slope * height.
struct OffsetLine {
  double at_source = 0;
  double slope = 0;
  double middle_height_px = 0;  ///< The line is surest at this height.
  double deviation = 0;         ///< This is its deviation at that height.
};

/// Fits a line by weighted least squares to the largest set of offsets that lie within `tolerance` columns of
/// one. The slope needs three of them. The deviation grows with the scatter. `offsets` must not be empty.
OffsetLine fit_line(std::span<const Offset> offsets, bool with_slope, double tolerance);

}  // namespace recon
