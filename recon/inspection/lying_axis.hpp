#pragma once

#include "recon/inspection/sample.hpp"

namespace recon {

/// A sample that turns about an upright axis keeps the sum of each row, and changes that of each column.
/// These are the signs that it is the other way round.
enum class LyingSign : std::uint8_t {
  none,
  swing,   ///< The whole sample goes up and down with the angle.
  slide,   ///< A round sample goes only one way, as if it swung. So may a piston.
  shape,   ///< The rows change as no shift would make them. Wide plates and tilted layers give that sign too.
  shadow,  ///< Nothing changes, and only a body that is round about a lying axis casts that shadow.
};

/// `angles_rad` are those of all views.
LyingSign find_lying_sign(const Thumbnails& small, std::span<const double> angles_rad);

}  // namespace recon
