#pragma once

#include <memory>

#include "recon/core/simd_level.hpp"
#include "recon/projectors/matched/matched_projector.hpp"

namespace recon::cpu {

std::unique_ptr<MatchedProjector> open_matched(const MatchedPlan& plan, int threads, SimdLevel level);

}  // namespace recon::cpu
