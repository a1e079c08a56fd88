#pragma once

#include <span>
#include <vector>

#include "recon/core/vec3.hpp"

namespace recon {

/// Angles that cover less were probably given in radians.
inline constexpr double kRadiansSuspicion = radians(7);

/// A stretch of the circle, anticlockwise from `start`. Radians, as everywhere in this file.
struct Arc {
  double start = 0;
  double length = 0;
};

/// Which angles of the source were measured, whatever their order, spacing and repeats.
struct Coverage {
  std::vector<double> share;  ///< the angle that each view stands for
  std::vector<Arc> openings;  ///< where no view stands; none in a full turn
  double step = 0;            ///< the typical distance between neighbouring angles
  double widest_bridge = 0;   ///< the widest unusual gap that its two neighbours stand in for

  [[nodiscard]] double measured() const;

  /// The extent of the directions that neither a source position nor any position within `slack` of the
  /// opposite one covers.
  [[nodiscard]] double lost(double slack) const;

  /// 0 in an opening, rising smoothly to 1 away from it.
  [[nodiscard]] double window(double angle) const;
};

/// A gap is an opening if it is wider than both `bridge_limit` and a few typical steps.
Coverage find_coverage(std::span<const double> angles, double bridge_limit);

}  // namespace recon
