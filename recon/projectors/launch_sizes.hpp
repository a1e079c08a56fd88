#pragma once

// These cut a projector's job into launches of at most `most_updates` voxels times views, though never finer
// than the thinnest slab and one view. Run in order, the launches give the same bits as the whole job.

#include "recon/projectors/steps.hpp"

namespace recon {

std::vector<ProjectorJob> forward_launches(const ProjectorJob& job, Index most_updates);
std::vector<ProjectorJob> back_launches(const ProjectorJob& job, Index most_updates);

}  // namespace recon
