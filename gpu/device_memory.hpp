#pragma once

// These functions serve arrays that a calling program keeps on a GPU. None changes the thread's current
// device. The header needs none of CUDA's, and exists in builds without CUDA too.

#include <memory>

#include "recon/core/index.hpp"

namespace recon::gpu {

/// The floats are not initialized. Freeing them waits for all work on the GPU.
std::shared_ptr<float> allocate_on(int device, Index floats);

/// Either side may be on the host. It returns when the copy is done.
void copy_bytes(int device, const void* from, void* to, Index bytes);

void wait_for_stream(int device, void* stream);
/// Waits for every stream of this process.
void wait_for_device(int device);

}  // namespace recon::gpu
