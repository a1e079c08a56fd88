#pragma once

#include <optional>

#include "recon/calibration/beads/bead_model.hpp"
#include "recon/projections/scan.hpp"

namespace recon {

struct BeadFit {
  BeadModel model;  ///< Its beads are in order from the top down.
  /// There is one for each of kBeadParameters. It is absent if the beads cannot decide the parameter, which
  /// then keeps its given value.
  std::array<std::optional<double>, kBeadParameters.size()> deviations;
  Index shadows = 0;      ///< This many were found, whether used or not.
  bool reversed = false;  ///< The model turns opposite to the scan's given direction.
};

/// Finds beads in the views, follows them round, and fits the geometry to their paths. `given` is the circle
/// that the scan's geometry was made from, before any crop, binning and shift; it need only be roughly right.
/// The distance from source to axis sets the scale, and is not fitted. Throws InputError if fewer than two
/// beads can be followed.
BeadFit fit_beads(const Acquisition& scan, const CircularScan& given, const Context& context);

Index fit_beads_bytes(const Acquisition& scan);

}  // namespace recon
