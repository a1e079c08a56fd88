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

/// Finds the scatter that makes the sample and the air most even. What beam hardening explains better does
/// not count. If the correction is only being tried, neither does a constant level, which looks much like it.
/// The scan must be corrected.
ScatterFit fit_scatter(const Scan& scan, bool is_tried, const Context& context);

}  // namespace recon
