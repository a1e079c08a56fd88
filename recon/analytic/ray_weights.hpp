#pragma once

#include <optional>
#include <string>
#include <vector>

#include "recon/analytic/coverage.hpp"
#include "recon/core/error.hpp"
#include "recon/geometry/field_of_view.hpp"

namespace recon {

/// Shares out each line through the sample among the rays that measured it, so that it counts once. The rule
/// is the same for every kind of scan: a ray's weight is its own window over the sum of its own and its
/// opposite's.
class RayWeights {
 public:
  /// Throws InputError if directions are missing and that is not allowed, or if the axis is out of sight.
  RayWeights(const Geometry& geometry, const Orbit& orbit, bool allow_short_arc, Warnings& warnings);

  /// Returns the angle that the view stands for, times the ray's share of its line. `fan_angle` is counted
  /// from the ray through the axis, in radians, towards higher columns.
  [[nodiscard]] double weight(Index view, double fan_angle) const;

  /// Returns whether the weight is the same for all rays of a view.
  [[nodiscard]] bool uniform() const { return !open_edge_ && coverage_.openings.empty(); }

  /// Returns the detector's edge that is near the axis, if this is a half-fan scan.
  [[nodiscard]] std::optional<Edge> open_edge() const { return open_edge_; }

  /// Returns a text such as "short scan over 240.0 degrees".
  [[nodiscard]] std::string kind() const;

 private:
  void check_arc(double fan, bool allow_short_arc, Warnings& warnings) const;
  [[nodiscard]] double fan_window(double fan_angle) const;

  std::vector<double> angles_;
  Coverage coverage_;
  std::optional<Edge> open_edge_;
  double overlap_ =
      // In a half-fan scan, the open edge lies at the fan angle `overlap_`, and its rays fade out over
      // `fade_`.
      0;
  double fade_ = 0;
};

}  // namespace recon
