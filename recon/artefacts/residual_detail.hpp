#pragma once

// Where the rays through metal are too dark to be corrected as a whole, those that cross one part by a short
// way still hold detail. It is what they have beyond the bridged value and the metal's model.

#include "recon/artefacts/metal_rays.hpp"

namespace recon {

/// Gives the sample without its metal, with as much of that detail as can be trusted.
Voxels with_residual_detail(const Scout& scout, const TracedViews& views);

}  // namespace recon
