#pragma once

// Only the rays through metal see a crack that points at it, or a gap that lies against it. So these rays are
// corrected wherever they can be, and not replaced. What the metal adds to a ray is its excess over the
// bridged value, and a fitted function of that makes it grow in proportion to the metal's thickness.

#include "recon/artefacts/scout.hpp"
#include "recon/core/arithmetic.hpp"

namespace recon {

/// This says how the rays of the trace are corrected, and how far they are believed.
struct MetalRays {
  using Terms = std::array<float, 4>;

  Terms weights{};
  float noisy = 0;    ///< At this line integral, half of a single pixel's detail is given up for less noise.
  float starved = 0;  ///< At this one, the mean of some pixels counts as much as the models.
  float trust = 1;    ///< This falls to 0 if no function removes the streaks.

  /// `rest` is the ray's bridged value. A ray that passes beside the metal has no terms.
  static Terms terms(float integral, float rest) {
    constexpr float kSlack = 0.02F;
    const float excess = larger(integral - rest - kSlack, 0);
    return {excess, excess * excess, excess / (1 + excess), excess * rest};
  }
  /// Gives what is to be added to a line integral.
  [[nodiscard]] float linearising(float integral, float rest) const {
    const Terms own = terms(integral, rest);
    return weights[0] * own[0] + weights[1] * own[1] + weights[2] * own[2] + weights[3] * own[3];
  }

  /// These give a share from 0 to 1, for a line integral that has little noise.
  [[nodiscard]] float detail_kept(float integral) const;
  [[nodiscard]] float believed(float integral) const;
};

/// These are a scout's views of the metal alone, and its own views with the trace bridged.
struct TracedViews {
  std::vector<Raster> metal;
  std::vector<Raster> rest;
};

/// Finds the function whose metal leaves the least streaks round it, and keeps its mean grey value. `metal`
/// is above 0 in and next to the metal, and `light` is the grey value of what lies round it.
MetalRays fit_metal_rays(const Scout& scout, const TracedViews& views, const Voxels& metal, float light);

/// Gives the volume in which all rays are corrected, and only the starved ones are taken from the models.
Voxels with_corrected_rays(const Scout& scout, const TracedViews& views, MetalRays rays);

}  // namespace recon
