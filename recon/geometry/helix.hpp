#pragma once

#include <optional>

#include "recon/geometry/orbit.hpp"

namespace recon {

/// This describes a source that turns one way, and moves along the axis in step with its angle.
struct Helix {
  std::vector<double> angles;  ///< Each view has one, in radians. They are counted on without a wrap.
  double rise_mm = 0;          ///< The source rises so far for each radian by which its angle grows.
  double first_height_mm = 0;  ///< This is counted from the orbit's centre.
  double stray_mm = 0;         ///< No source lies further above or below the helix.

  [[nodiscard]] double feed_mm() const { return 2 * kPi * std::abs(rise_mm); }
  [[nodiscard]] double height_mm(Index view) const {
    return first_height_mm + rise_mm * (angles[view] - angles.front());
  }
  [[nodiscard]] double turns() const { return std::abs(angles.back() - angles.front()) / (2 * kPi); }
  [[nodiscard]] double travel_mm() const { return feed_mm() * turns(); }

  /// A ray at this fan angle meets the helix again, in the turn above the source or the one below. This gives
  /// the height of that point on a flat detector, over the detector's distance. Between the two lies the
  /// Tam-Danielsson window.
  [[nodiscard]] double window_edge(double fan_angle, bool upper, double radius_mm) const;
};

/// Gives the source's angles, counted on from view to view without a wrap.
std::vector<double> unwrapped_angles(const Geometry& geometry, const Orbit& orbit);

/// Returns nothing unless the sources keep close to a helix.
std::optional<Helix> find_helix(const Geometry& geometry, const Orbit& orbit);

}  // namespace recon
