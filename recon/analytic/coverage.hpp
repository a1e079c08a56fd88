#pragma once

#include <span>
#include <vector>

#include "recon/core/error.hpp"
#include "recon/core/vec3.hpp"

namespace recon {

/// Angles that cover less were probably given in radians.
inline constexpr double kRadiansSuspicion = radians(7);

/// Gaps up to this are bridged by the views beside them, if no opposite views fill them.
inline constexpr double kBridgeableGap = radians(15);

/// An arc is a stretch of the circle that runs anticlockwise from `start`. All angles here are in radians.
struct Arc {
  double start = 0;
  double length = 0;
};

/// The coverage says which angles of the source were measured, whatever their order, spacing and repeats.
struct Coverage {
  std::vector<double> share;  ///< Each view stands for this angle.
  std::vector<Arc> openings;  ///< No view lies in these arcs. A full turn has none.
  double step = 0;            ///< This is the typical distance between neighbouring angles.
  double widest_bridge = 0;   ///< This is the widest unusual gap that the views beside it bridge.

  [[nodiscard]] double measured() const;

  /// Returns the extent of the directions that neither a source position nor any position within `slack` of
  /// the opposite one covers.
  [[nodiscard]] double lost(double slack) const;

  /// Returns 0 in an opening, and rises smoothly to 1 away from it.
  [[nodiscard]] double window(double angle) const;
};

/// A gap is an opening if it is wider than both `bridge_limit` and a few typical steps.
Coverage find_coverage(std::span<const double> angles, double bridge_limit);

/// Refuses too short an arc, or if that is allowed, warns that the volume will be as `outcome` says.
void report_short_arc(const std::string& problem, const char* outcome, bool allowed, Warnings& warnings);

/// Warns of a bridged gap that is wide enough to leave streaks.
void check_gaps(const Coverage& coverage, Warnings& warnings);

}  // namespace recon
