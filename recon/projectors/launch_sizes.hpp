#pragma once

// A projector's job, cut into launches of at most so many voxels times views, though never finer than the
// thinnest slab and one view. Run in order, they give the bits of the whole.

#include "recon/projectors/steps.hpp"

namespace recon {

std::vector<ProjectorJob> forward_launches(const ProjectorJob& job, Index most_updates);
std::vector<ProjectorJob> back_launches(const ProjectorJob& job, Index most_updates);

}  // namespace recon
