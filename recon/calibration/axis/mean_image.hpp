#pragma once

// Averaged over a full turn, any sample is round. So the mean of the views is mirrored by the axis, at all
// heights and however wide the cone is.

#include "recon/calibration/minimum.hpp"
#include "recon/projections/scan.hpp"

namespace recon {

/// Both are to be added to the geometry's.
struct MirrorLine {
  Measured columns;
  Measured tilt_deg;
};

/// Returns whether the views go all the way round, with the axis in one place on the detector.
bool has_mirrored_mean(const Scan& scan);

struct MirrorQuestion {
  /// The search starts this far from the geometry's axis, or else tries the middle half of the detector.
  std::optional<double> rough_columns;
  bool with_tilt = true;  ///< Without this, the geometry's tilt is kept.
  /// A tilt must leave at most this share of the mismatch. A sample that moved seems to lean too, but that
  /// explains little.
  double tilted_mismatch = 0.6;
};

/// Returns nothing if no line mirrors the mean well.
std::optional<MirrorLine> find_mirror_line(const Scan& scan, MirrorQuestion question, const Context& context);

Index mirror_line_bytes(const SourceInfo& images);

}  // namespace recon
