#include "gpu/cuda_device.hpp"

#include <fmt/ranges.h>

#include <cstdlib>

#include "gpu/backprojector.hpp"
#include "gpu/kernels/backproject.hpp"
#include "gpu/kernels/filter.hpp"
#include "gpu/kernels/finish.hpp"
#include "gpu/matched_projector.hpp"
#include "gpu/projector.hpp"

namespace recon::gpu {
namespace {

constexpr int kOldestCapability = 75;

std::string explain_no_device(cudaError_t status) {
  int driver = 0;
  RECON_CHECK(kStartup, cudaDriverGetVersion(&driver));
  if (driver == 0)
    return "no NVIDIA driver is loaded. Install driver 580 or later; in a container, pass the GPU in";
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format("the NVIDIA driver supports CUDA {}.{} only. Install driver 580 or later",
                       driver / 1000, driver % 1000 / 10);
  }
  if (status == cudaErrorSystemDriverMismatch || status == cudaErrorCompatNotSupportedOnDevice) {
    return "the NVIDIA driver's kernel module and libraries are of different versions. Restart the machine";
  }
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
      visible != nullptr && status == cudaErrorNoDevice) {
    return fmt::format(
        "CUDA_VISIBLE_DEVICES is \"{}\", which hides every GPU. Unset it, or ask the scheduler for a GPU",
        visible);
  }
  return fmt::format("CUDA says: {}. Check that nvidia-smi works and that you may open /dev/nvidia*",
                     cudaGetErrorString(status));
}

cudaDeviceProp properties_of(int index) {
  cudaDeviceProp properties{};
  RECON_CHECK(kStartup, cudaGetDeviceProperties(&properties, index));
  return properties;
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int index) : index_(index) {
    const cudaDeviceProp properties = properties_of(index);
    if (10 * properties.major + properties.minor < kOldestCapability) {
      throw DeviceError("{} ({}) is older than Turing, the oldest that CUDA 13 supports. Use --device cpu",
                        name(), properties.name);
    }
    traits_ = {properties.name,
               kTileDepth,
               kTileDepth,
               std::max(properties.multiProcessorCount, 3),
               properties.canUseHostPointerForRegisteredMem != 0,
               kLongestSharedRow};
    card_ = fmt::format("{:02x}", fmt::join(std::as_bytes(std::span(properties.uuid.bytes)), ""));
    // These fail now if the card is taken, or if this build has no code for it.
    const CurrentDevice current(index);
    preload_finish_kernel();
  }

  [[nodiscard]] std::string name() const override { return name_of(index_); }
  [[nodiscard]] DeviceTraits traits() const override { return traits_; }
  [[nodiscard]] std::string card() const override { return card_; }

  [[nodiscard]] Index free_device_memory() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    const CurrentDevice current(index_);
    RECON_CHECK(kStartup, cudaMemGetInfo(&free, &total));
    return static_cast<Index>(free);
  }

  [[nodiscard]] MemoryUse memory_needed(const FbpSpec& spec, const BufferShape& shape,
                                        int /*threads*/) const override {
    return backprojector_memory(spec, shape);
  }

  [[nodiscard]] std::unique_ptr<Backprojector> open(const BackprojectorJob& work) const override {
    return open_backprojector(index_, work);
  }
  [[nodiscard]] std::unique_ptr<DeviceProjector> open_projector(const ProjectorSetup& work) const override {
    return gpu::open_projector(index_, work);
  }
  [[nodiscard]] std::unique_ptr<MatchedProjector> open_matched(const MatchedPlan& plan,
                                                               int /*threads*/) const override {
    return gpu::open_matched(index_, plan);
  }

 private:
  int index_;
  DeviceTraits traits_;
  std::string card_;
};

}  // namespace

Devices find_devices() {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    cudaGetLastError();  // This clears the error, which is reported here.
    return {{}, explain_no_device(status)};
  }
  Devices devices;
  for (int index = 0; index < count; ++index) {
    const cudaDeviceProp properties = properties_of(index);
    devices.found.push_back(
        {index, properties.name, fmt::format("{}.{}", properties.major, properties.minor)});
  }
  return devices;
}

std::unique_ptr<Device> make_cuda_device(int index) {
  const Devices devices = find_devices();
  if (devices.found.empty()) throw DeviceError("cuda:{} cannot be used: {}", index, devices.problem);
  if (index >= std::ssize(devices.found)) {
    throw DeviceError("there is no cuda:{}; the last GPU is cuda:{}. 'recon devices' lists them", index,
                      devices.found.back().index);
  }
  return std::make_unique<CudaDevice>(index);
}

}  // namespace recon::gpu
