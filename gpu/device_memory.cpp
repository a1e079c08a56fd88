#include "gpu/device_memory.hpp"

#include "gpu/runtime/owners.hpp"

namespace recon::gpu {
namespace {

constexpr const char* kCallersArray = "work on an array";

}  // namespace

std::shared_ptr<float> allocate_on(int device, Index floats) {
  const CurrentDevice current(device);
  const auto array = std::make_shared<DeviceBuffer<float>>(floats);
  return {array, array->get()};
}

void copy_bytes(int device, const void* from, void* to, Index bytes) {
  const CurrentDevice current(device);
  RECON_CHECK(kCallersArray, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamPerThread));
  wait_for_stream(device, cudaStreamPerThread);
}

void wait_for_stream(int device, void* stream) {
  const CurrentDevice current(device);
  Stream(kCallersArray, static_cast<cudaStream_t>(stream)).synchronize();
}

void wait_for_device(int device) {
  const CurrentDevice current(device);
  RECON_CHECK(kCallersArray, cudaDeviceSynchronize());
}

}  // namespace recon::gpu
