#pragma once

#include "recon/iterative/projection/processor.hpp"

namespace recon::gpu {

std::unique_ptr<Processor> open_processor(int device, const ProcessorWork& work);

}  // namespace recon::gpu
