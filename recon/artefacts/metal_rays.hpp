#pragma once

// Only the rays through metal see a crack that points at it, or a gap that lies against it. What such a ray
// has beyond its bridged value and the shadow of the metal's model is its residual, and holds those details.
// Each ray keeps as much of its residual as stands clear of its noise, and of the model's errors.

#include "recon/artefacts/scout.hpp"
#include "recon/core/arithmetic.hpp"

namespace recon {

/// These are a scout's views of the metal's model, and its own views with the trace bridged.
struct TracedViews {
  std::vector<Raster> metal;
  std::vector<Raster> rest;
};

/// This is what is known of one block of pixels in the trace. The shares are from 0 to 1.
struct TracedRay {
  using Terms = std::array<float, 8>;

  Index block = 0;
  Terms terms{};  ///< The metal's shadow is its model's projection, and a weighted sum of these.
  float residual = 0;
  float lit = 0;        ///< This share is 0 if the ray has hardly a photon.
  float kept = 0;       ///< So much of the residual is believed.
  float fine_kept = 0;  ///< So much of what its single pixels have beyond that is believed.
  float quiet = 0;      ///< So much of the latter would be, if the model had no errors.
  float edge = 0;       ///< This is above 1 where the model's errors would pass for cracks.

  /// Gives what is added to the bridged value. Behind metal, the hardened beam shows a tenth less of it.
  [[nodiscard]] float detail() const { return 1.1F * kept * residual; }
};

/// This says how the metal darkens the rays of the trace, and how far they are believed.
struct MetalRays {
  using Linearising = std::array<float, 4>;

  TracedRay::Terms weights{};
  Linearising linearising{};  ///< These weights lead the other way, from a ray to the model's projection.
  float noise = 0;            ///< This is a pixel's, in the open beam.
  float block_noise = 0;      ///< These are the variances in the open beam, as shares of what can be borne.
  float pixel_noise = 0;
  float step = 0;       ///< This is what one of the scout's voxels of the light material adds to a ray.
  float sharpness = 0;  ///< This share of the metal stays in the views, with the fine detail of its edges.
  float believed = 0;   ///< This is the share of the rays through the metal that are of use.

  /// `light` is the grey value of what lies round the metal.
  static MetalRays of(const Scout& scout, float light);

  /// No ray depends on more than the two rows above it, and the two below.
  [[nodiscard]] std::vector<TracedRay> weighed(const Raster& measured, const Raster& rest,
                                               const Raster& metal) const;
  /// Finds the weights that leave the least residuals, and the two shares.
  void fit(const Scout& scout, const TracedViews& views);

  static Linearising linearising_terms(float integral, float rest) {
    const float excess = larger(integral - rest, 0);
    return {excess, excess * excess, excess / (1 + excess), excess * rest};
  }
  /// Gives what the metal would add to a ray that it did not harden.
  [[nodiscard]] float metal_in(float integral, float rest) const {
    const Linearising terms = linearising_terms(integral, rest);
    return integral - rest + linearising[0] * terms[0] + linearising[1] * terms[1] +
           linearising[2] * terms[2] + linearising[3] * terms[3];
  }

  /// Gives the line integral from which on a ray has surely met metal.
  [[nodiscard]] float metal_from(float rest) const;
  /// A ray that is so far below that has surely passed beside the metal.
  [[nodiscard]] float doubt() const { return 3 * step; }
  /// Gives the measured value of a ray that passes beside the metal, and else the mended one.
  static float unless_beside(float mended, float measured, float metal_from, float inverse_doubt) {
    const float beside = -larger(-larger((metal_from - measured) * inverse_doubt, 0), -1);
    return mended + beside * (measured - mended);
  }
};

/// Gives what the metal's model lacks, as far as the rays can tell.
Voxels missing_metal(const Scout& scout, const TracedViews& views, const MetalRays& rays);

/// Gives the sample without its metal, and with the residuals that are believed.
Voxels without_metal(const Scout& scout, const TracedViews& views, const MetalRays& rays);

}  // namespace recon
