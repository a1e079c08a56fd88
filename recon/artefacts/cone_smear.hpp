#pragma once

// One circle leaves some planes through the sample unmeasured, so FDK smears flat faces far from the middle
// plane. A second pass finds what FDK does to a model of the sample, and takes that out of the volume. The
// smear is smooth across the axis and sharp along it, and so is the scout.

#include "recon/artefacts/scout.hpp"

namespace recon {

inline constexpr ReductionLimits kConeScout{160, {96, 512}};

/// The array is what is to be added to the scout's volume, and the numbers are the unevenness without and
/// with it. The result is empty if the scan shows no sample.
Measurement measure_smear(const Scout& scout);

/// Gives the filter that adds that array, whose grid must have at least two voxels each way.
std::shared_ptr<const VolumeFilter> smear_remover(const VolumeGrid& grid,
                                                  std::shared_ptr<const Measurement> smear);

}  // namespace recon
