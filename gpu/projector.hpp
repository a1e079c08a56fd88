#pragma once

#include "recon/projectors/projector.hpp"

namespace recon::gpu {

std::unique_ptr<Projector> open_projector(int device, const ProjectorSetup& work);

}  // namespace recon::gpu
