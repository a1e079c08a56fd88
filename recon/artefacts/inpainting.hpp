#pragma once

// This is normalised inpainting of a metal's trace, after Meyer, Raupach, Lell, Schmidt and Kachelriess. The
// rays through metal are bridged from their neighbours, guided by the projection of a prior: the sample
// without its metal and its streaks. The metal's own projection is then put back.

#include "recon/artefacts/block_retouch.hpp"
#include "recon/artefacts/model.hpp"

namespace recon {

inline constexpr ReductionLimits kMetalScout{256, {208, 208}};
/// Finding the metal takes fewer views.
inline constexpr ReductionLimits kMetalGlance{128, kMetalScout.size};

/// Gives the attenuation at which a scout's metal begins, or 0 if nothing is far denser than the sample.
float find_metal_level(const Scout& scout);

/// Makes the two models: the metal above the prior, and the prior. The last two numbers are the unevenness
/// before and after. If nothing reaches the level, the result is empty, and if most does, it has only a
/// number.
Measurement model_metal(const Scout& scout, float level);

/// Mends the views of the scan that the scout was made from.
struct MetalInpainting {
  Model metal;
  Model prior;

  /// Works on rows of the scout's pixels. Detail that is finer than those is kept, unless its ray was
  /// starved.
  [[nodiscard]] GainAndOffset mend(const Geometry& blocks, Index view, Range rows,
                                   const Raster& measured) const;
};

}  // namespace recon
