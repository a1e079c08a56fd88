#include "gpu/cuda_device.hpp"
#include "gpu/device_memory.hpp"

namespace recon::gpu {
namespace {

[[noreturn]] void refuse(int device) {
  throw DeviceError("cuda:{} cannot be used: {}", device, find_devices().problem);
}

}  // namespace

Devices find_devices() { return {{}, "this build has no CUDA device. Build with RECON_CUDA=ON"}; }
std::unique_ptr<Device> make_cuda_device(int index) { refuse(index); }

std::shared_ptr<float> allocate_on(int device, Index /*floats*/) { refuse(device); }
void wait_for_stream(int device, void* /*stream*/) { refuse(device); }
Site open_site(int device) { refuse(device); }

}  // namespace recon::gpu
