#pragma once

#include <memory>

#include "recon/projectors/matched/matched_projector.hpp"

namespace recon::gpu {

std::unique_ptr<MatchedProjector> open_matched(int device, const MatchedPlan& plan);

}  // namespace recon::gpu
