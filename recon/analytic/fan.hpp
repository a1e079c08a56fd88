#pragma once

#include "recon/geometry/field_of_view.hpp"

namespace recon {

/// The fan says how far the detector reaches to each side of the axis, as fan angles.
struct Fan {
  double left = 0;  ///< `left` and `right` are means over the views, at half height.
  double right = 0;
  double least = kPi;  ///< This is the least reach of any corner in any view.

  [[nodiscard]] double narrow() const { return std::min(left, right); }
  [[nodiscard]] double wide() const { return std::max(left, right); }
  [[nodiscard]] Edge near_edge() const { return left < right ? Edge::left : Edge::right; }
  /// Says whether the axis is far enough from the middle for a half-fan scan.
  [[nodiscard]] bool is_offset() const { return wide() > 1.1 * narrow(); }
};

Fan measure_fan(const Geometry& geometry, const Orbit& orbit, std::span<const View> views);

/// Throws InputError unless the detector reaches to both sides of the axis.
void require_axis_in_sight(const Fan& fan);

/// Returns each view's edge that is nearer to the axis, if the detector is offset to the left in some views
/// and to the right in others. Returns none if it only wobbles, or keeps to one side.
OpenEdges opposite_offsets(const Geometry& geometry, const Orbit& orbit);

}  // namespace recon
