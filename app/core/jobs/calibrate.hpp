#pragma once

#include "app/core/setup/resolve.hpp"
#include "recon/calibration/beads/beads.hpp"

namespace recon::app {

/// Holds the arguments of `recon calibrate`.
struct CalibrationRequest {
  io::ScanSettings settings;
  bool beads = false;
  std::optional<double> spacing_mm;
  std::array<Index, 2> between{1, 2};  ///< These two beads, counted from the top, are `spacing_mm` apart.
  std::filesystem::path output;        ///< No file is written if this is empty.
  bool replace = false;
  bool needs_axis = false;  ///< An undecided axis is then an error even with no output.
};

struct Calibration {
  io::OpenScan scan;  ///< The measured values and the defaults are filled in.
  GeometryFindings findings;
  std::optional<BeadFit> beads;
  Findings inspection;
};

/// Without beads, measures the axis column and the tilt; but where one is "auto" and the other a number, that
/// number is kept. Throws InputError rather than write a file without an axis.
Calibration calibrate(const CalibrationRequest& request, const Context& context);

/// Returns the scan as `recon info` prints it, and how it was measured.
io::Json calibration_json(const Calibration& calibration);

}  // namespace recon::app
