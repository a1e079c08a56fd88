#pragma once

// These functions serve arrays that a calling program keeps on a GPU. None changes the thread's current
// device. The header needs none of CUDA's, and exists in builds without CUDA too.

#include <memory>

#include "recon/core/site.hpp"

namespace recon::gpu {

/// The floats are not initialized. Freeing them waits for all work on the GPU.
std::shared_ptr<float> allocate_on(int device, Index floats);

void wait_for_stream(int device, void* stream);

/// It first waits for every stream of this process, since any may be filling an array. The site keeps its
/// working buffers for as long as it lasts.
Site open_site(int device);

}  // namespace recon::gpu
