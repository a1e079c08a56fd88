#pragma once

#include "recon/pipeline/backend.hpp"

namespace recon::gpu {

MemoryUse session_memory(const FdkSetup& setup, const BufferShape& shape);

std::unique_ptr<Session> open_session(int device, const Work& work);

}  // namespace recon::gpu
