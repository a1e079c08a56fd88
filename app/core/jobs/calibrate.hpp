#pragma once

#include "app/core/setup/resolve.hpp"
#include "recon/calibration/beads/beads.hpp"

namespace recon::app {

/// What `recon calibrate` is asked.
struct CalibrationRequest {
  io::ScanSettings settings;
  bool beads = false;
  std::optional<double> spacing_mm;
  std::array<Index, 2> between{1, 2};  ///< the beads that are so far apart, counted from the top
  std::filesystem::path output;        ///< may be empty
  bool replace = false;
  bool needs_axis = false;  ///< even with no output
};

struct Calibration {
  io::OpenScan scan;  ///< with the measured values, and the defaults
  GeometryFindings findings;
  std::optional<BeadFit> beads;
};

/// Without beads, measures the axis column and the tilt; but where one is "auto" and the other a number, that
/// number is kept. Throws InputError rather than write a file without an axis.
Calibration calibrate(const CalibrationRequest& request, const Context& context);

/// The scan as `recon info` gives it, and how it was measured.
io::Json calibration_json(const Calibration& calibration);

}  // namespace recon::app
