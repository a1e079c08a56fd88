// The module in a build with RECON_CUDA=OFF.

#include "gpu/cuda_backend.hpp"

namespace recon::gpu {

Devices find_devices() { return {{}, "this build has no CUDA back end. Build with RECON_CUDA=ON"}; }

std::unique_ptr<Backend> make_cuda_backend(int index) {
  throw DeviceError("cuda:{} cannot be used: {}", index, find_devices().problem);
}

}  // namespace recon::gpu
