#pragma once

// The bead model is a circular scan and some points, fitted to where the points were seen.

#include <array>
#include <vector>

#include "recon/calibration/beads/shadows.hpp"
#include "recon/geometry/geometry.hpp"

namespace recon {

/// Beads can determine these parameters of a circular scan.
inline constexpr std::array kBeadParameters{
    &CircularScan::source_to_detector_mm, &CircularScan::axis_column_px,
    &CircularScan::central_row_px,        &CircularScan::axis_tilt_deg,
    &CircularScan::detector_slant_deg,    &CircularScan::detector_lean_deg};
using BeadNumbers = std::array<double, kBeadParameters.size()>;

struct Sighting {
  Index bead = 0;
  Index view = 0;
  Shadow shadow;
};

struct BeadModel {
  CircularScan scan;
  std::vector<double> angles_deg;
  std::vector<Vec3> beads;
  std::vector<Sighting> sightings;

  [[nodiscard]] Geometry geometry() const { return circular_geometry(scan, {1, 1}, angles_deg); }
  /// Returns how far each sighting lies from where its bead should appear, in pixels.
  [[nodiscard]] std::vector<double> errors_px() const;
  [[nodiscard]] double rms_px() const;

  /// Finds the beads anew: points that appear within `tolerance_px` of a shadow in most views. `shadows` has
  /// an entry for each view.
  void track(const std::vector<std::vector<Shadow>>& shadows, double tolerance_px);

  /// Moves parameters and beads to the least squares, and returns the parameters' standard deviations. Each
  /// is drawn towards its value in `prior`, as if that had been measured with the deviation in `leeway`.
  BeadNumbers adjust(const CircularScan& prior, const BeadNumbers& leeway);
};

}  // namespace recon
