#pragma once

#include "recon/artefacts/two_materials.hpp"
#include "recon/projections/halo.hpp"

namespace recon {

/// Scatter is either a halo or a constant level.
struct ScatterFit {
  double level = 0;
  double share = 0;
  double width_mm = 0;  ///< This is measured on the detector.
  /// This is added to each line integral first, since a level of the air that was measured includes the halo.
  double offset = 0;
  Verdict verdict;
};

/// Takes the scatter of some blocks out of these rows of line integrals.
void remove_scatter(const Raster& scatter, float offset, ImageSize detector, Range rows,
                    std::span<float> values);

/// Finds the scatter that makes the sample and the air most even. Beam hardening is fitted with it, and what
/// that can explain does not count. A constant level looks so much like hardening that it can be left out.
/// The scan must be corrected.
ScatterFit fit_scatter(const Scan& scan, bool halo_only, const Context& context);

}  // namespace recon
