#pragma once

// The rays through metal are corrected as far as they can be believed. The rest of each is taken from two
// models: the prior, which guides the bridging of the trace, and the metal, which is put back.

#include "recon/artefacts/block_retouch.hpp"
#include "recon/artefacts/metal_rays.hpp"
#include "recon/artefacts/model.hpp"

namespace recon {

inline constexpr ReductionLimits kMetalScout{256, {208, 208}};
/// Finding the metal takes fewer views.
inline constexpr ReductionLimits kMetalGlance{128, kMetalScout.size};

/// Gives the attenuation at which a scout's metal begins, or 0 if nothing is far denser than the sample.
float find_metal_level(const Scout& scout);

/// Says whether so much of the sample reaches a level that there is too little else to bridge it from.
bool is_mostly_metal(const Scout& scout, float level);

/// Makes the two models, and fits the correction of the rays. The last two numbers are the unevenness before
/// and after. The result is empty if nothing reaches the level, or most does.
Measurement model_metal(const Scout& scout, float level);

/// Says whether the rays through the metal of these models are mostly replaced, and not corrected.
bool replaces_rays(const Measurement& models);

/// Mends the views of the scan that a scout of this shape was made from. With an empty measurement, it
/// changes nothing.
std::shared_ptr<const Retouch> metal_retouch(const Scan& scan, const ScoutShape& shape,
                                             const std::shared_ptr<const Measurement>& models);

}  // namespace recon
