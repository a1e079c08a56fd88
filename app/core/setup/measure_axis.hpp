#pragma once

#include "app/core/setup/findings.hpp"
#include "io/scan/open_scan.hpp"
#include "recon/calibration/axis/axis.hpp"

namespace recon::app {

/// Selects what is to be measured of the axis.
struct AxisRequest {
  bool column = false;
  bool tilt = false;
  bool direction = false;  ///< The direction is to be set, and not only checked.
  bool lean = false;
  bool feed = false;
  bool quick = false;

  [[nodiscard]] bool any() const { return column || tilt || direction || lean || feed; }
  [[nodiscard]] AxisQuestion question() const { return {tilt, lean, feed, quick}; }
  /// Asks for the settings that are "auto".
  static AxisRequest of(const io::GeometrySettings& geometry);
};

/// Measures the axis in the terms of the scan's keys. The column is `detector_shift_px` if that is "auto", or
/// if the geometry is per view. `scan` is the one that `open` describes.
GeometryFindings measure_axis(const io::OpenScan& open, const Scan& scan, AxisRequest request,
                              const Context& context);

/// Turns a change of the axis in the acquisition's columns into one in the columns of the scan file.
Measured in_stated_columns(const io::OpenScan& scan, Measured change);

/// Sets the keys that were decided. An "auto" that was not decided counts as the default.
io::OpenScan with_findings(const io::OpenScan& scan, const GeometryFindings& findings);

}  // namespace recon::app
