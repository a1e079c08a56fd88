#pragma once

#include <optional>
#include <string>
#include <vector>

#include "recon/analytic/coverage.hpp"
#include "recon/analytic/fan.hpp"
#include "recon/core/error.hpp"

namespace recon {

/// Shares out each line through the sample among the rays that measured it, so that it counts once. The rule
/// is the same for every kind of scan: a ray's weight is its own window over the sum of the windows of all
/// rays along its line.
class RayWeights {
 public:
  /// Throws InputError if directions are missing and that is not allowed, or if the axis is out of sight.
  RayWeights(const Geometry& geometry, const Orbit& orbit, bool allow_short_arc, Warnings& warnings);

  /// Returns the angle that the view stands for, times the ray's share of its line. `fan_angle` is counted
  /// from the ray through the axis, in radians, towards higher columns.
  [[nodiscard]] double weight(Index view, double fan_angle) const;

  /// Returns whether the weight is the same for all rays of a view.
  [[nodiscard]] bool uniform() const {
    return open_edges_.empty() && passes_.front().coverage.openings.empty();
  }

  /// Returns the detector's edges that are near the axis, if other views see what lies beyond them.
  [[nodiscard]] const OpenEdges& open_edges() const { return open_edges_; }

  /// Returns a text such as "short scan over 240.0 degrees".
  [[nodiscard]] std::string kind() const;

 private:
  /// A pass is the views for which the detector stood in one place. Most scans have only one.
  struct Pass {
    Coverage coverage;
    std::optional<Edge> open_edge = std::nullopt;
    double overlap = 0;  ///< The open edge lies at this fan angle.
    double fade = 0;     ///< Its rays fade out over this angle.

    void open(const Fan& fan, Index columns, Warnings& warnings);
    [[nodiscard]] double window(double angle, double fan_angle) const;
  };

  void weigh_one_pass(const Geometry& geometry, const Orbit& orbit, bool allow_short_arc, Warnings& warnings);
  void weigh_opposite_offsets(const Geometry& geometry, const Orbit& orbit, bool allow_short_arc,
                              Warnings& warnings);
  /// Adds up the windows of all rays that lie along the same line as this one.
  [[nodiscard]] double line_windows(double angle, double fan_angle) const;
  [[nodiscard]] bool sees_every_line(double half_fan) const;

  std::vector<double> angles_;
  OpenEdges open_edges_;
  std::vector<Pass> passes_;    // If there are two, the first is open on the left.
  std::vector<double> shares_;  // Each view stands for this angle within its pass.
};

}  // namespace recon
