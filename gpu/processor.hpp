#pragma once

#include "recon/projectors/processor.hpp"

namespace recon::gpu {

std::unique_ptr<Processor> open_processor(int device, const ProcessorWork& work);

}  // namespace recon::gpu
