#include "gpu/device_memory.hpp"

#include "gpu/kernels/image_steps.hpp"

namespace recon::gpu {

std::shared_ptr<float> allocate_on(int device, Index floats) {
  const CurrentDevice current(device);
  const auto array = std::make_shared<DeviceBuffer<float>>(floats);
  return {array, array->get()};
}

void wait_for_stream(int device, void* stream) {
  const CurrentDevice current(device);
  Stream(kCallersArray, static_cast<cudaStream_t>(stream)).synchronize();
}

}  // namespace recon::gpu
