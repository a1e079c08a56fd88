#include "gpu/runtime/launch.hpp"

#include "recon/core/error.hpp"

namespace recon::gpu {
namespace {

int device_attribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  RECON_CHECK(kStartup, cudaGetDevice(&device));
  RECON_CHECK(kStartup, cudaDeviceGetAttribute(&value, attribute, device));
  return value;
}

}  // namespace

Launcher::Launcher(const Stream& stream)
    : stream_(stream.get()),
      most_blocks_{device_attribute(cudaDevAttrMaxGridDimX), device_attribute(cudaDevAttrMaxGridDimY),
                   device_attribute(cudaDevAttrMaxGridDimZ)},
      multiprocessors_(device_attribute(cudaDevAttrMultiProcessorCount)) {}

void Launcher::run_untyped(const char* stage, const void* kernel, Extent blocks, int threads,
                           const void* parameters, int shared_bytes) const {
  cudaFuncAttributes attributes{};
  RECON_CHECK(stage, cudaFuncGetAttributes(&attributes, kernel));
  const bool fits =
      std::ranges::equal(blocks, most_blocks_, [](Index n, Index most) { return n >= 1 && n <= most; });
  if (!fits || threads > attributes.maxThreadsPerBlock ||
      shared_bytes > attributes.maxDynamicSharedSizeBytes) {
    throw DeviceError(
        "a launch of {} x {} x {} blocks of {} threads during {} is beyond the limits of this GPU", blocks[0],
        blocks[1], blocks[2], threads, stage);
  }
  const dim3 grid(static_cast<unsigned>(blocks[0]), static_cast<unsigned>(blocks[1]),
                  static_cast<unsigned>(blocks[2]));
  void* arguments = const_cast<void*>(parameters);  // CUDA only reads them.
  RECON_CHECK(stage, cudaLaunchKernel(kernel, grid, dim3(threads), &arguments, shared_bytes, stream_));
}

}  // namespace recon::gpu
