#pragma once

// These are the kernels of the matched projector. All pointers are the device's.

#include "gpu/runtime/launch.hpp"
#include "recon/projectors/matched/stages.hpp"

namespace recon::gpu {

void launch_stage(const Launcher& launcher, const Stream& stream, const MatchedStage& stage);

}  // namespace recon::gpu
