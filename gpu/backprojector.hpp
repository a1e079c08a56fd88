#pragma once

#include "recon/projectors/device.hpp"

namespace recon::gpu {

MemoryUse backprojector_memory(const FbpSpec& spec, const BufferShape& shape);

std::unique_ptr<Backprojector> open_backprojector(int device, const BackprojectorJob& work);

}  // namespace recon::gpu
