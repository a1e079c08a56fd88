#pragma once

// The metal is taken out of the views, and put back into the volume, where it can draw no streaks. That needs
// models of the metal and of its levels, and the prior, which guides the bridging of the trace.

#include "recon/artefacts/scout.hpp"
#include "recon/projections/measurement_cache.hpp"

namespace recon {

inline constexpr ReductionLimits kMetalScout{256, {208, 208}};
/// Finding the metal takes fewer views.
inline constexpr ReductionLimits kMetalGlance{128, kMetalScout.size};
inline constexpr Index kMetalModels = 4;

/// Gives the attenuation at which a scout's metal begins, or 0 if nothing is far denser than the sample.
float find_metal_level(const Scout& scout);

/// Says whether so much of the sample reaches a level that there is too little else to bridge it from.
bool is_mostly_metal(const Scout& scout, float level);

/// Makes the models, and weighs the rays. The last two numbers are the unevenness before
/// and after. The result is empty if nothing reaches the level, or most does.
Measurement model_metal(const Scout& scout, float level);

/// Says whether the rays through the metal of these models are mostly too dark to be of use.
bool replaces_rays(const Measurement& models);

/// Mends the scan that the models were made from. With an empty measurement, its values stay as they are.
Scan with_mended_metal(const Scan& scan, const std::shared_ptr<const Measurement>& models);

}  // namespace recon
