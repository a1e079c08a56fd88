
#include "gpu/cuda_device.hpp"

namespace recon::gpu {

Devices find_devices() { return {{}, "this build has no CUDA device. Build with RECON_CUDA=ON"}; }

std::unique_ptr<Device> make_cuda_device(int index) {
  throw DeviceError("cuda:{} cannot be used: {}", index, find_devices().problem);
}

}  // namespace recon::gpu
