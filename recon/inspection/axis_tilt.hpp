#pragma once

#include "recon/calibration/axis/offset.hpp"
#include "recon/calibration/minimum.hpp"
#include "recon/projections/scan.hpp"

namespace recon {

/// Finds the tilt from where the axis lies in a few bands. A line through those places shows only a part of
/// it, since a ball is mirrored by any axis through its middle. So the search applies what it sees, and looks
/// again.
class TiltSearch {
 public:
  /// The scan must have its flat field, and outlive the search. The offsets are those of bands of
  /// `band_rows`.
  TiltSearch(const Scan& scan, Index band_rows, bool reversed, std::vector<Offset> offsets);

  /// Returns whether the line through the bands leans clearly, and by this much at the detector's top.
  [[nodiscard]] bool moves_the_ends_by(double columns) const;
  /// Returns nothing if the axis does not seem to lean, or if the bands cannot say by how much.
  [[nodiscard]] std::optional<Measured> measure(const Context& context) const;

 private:
  [[nodiscard]] std::optional<Measured> lean_of(const std::vector<Offset>& offsets) const;
  [[nodiscard]] std::optional<Measured> lean_left_by(double tilt_deg, const Context& context) const;
  [[nodiscard]] double end_shift(double tilt_deg) const;

  const Scan* scan_;
  Index band_rows_;
  bool reversed_;
  std::vector<Offset> offsets_;
  double row_in_columns_;
};

}  // namespace recon
