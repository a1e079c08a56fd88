#pragma once

#include <array>

#include "gpu/runtime/owners.hpp"

namespace recon::gpu {

/// This is the size of a launch along x, y and z, before it is known to fit.
using Extent = std::array<Index, 3>;

/// Starts kernels on one stream of the current device.
class Launcher {
 public:
  explicit Launcher(const Stream& stream);

  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }

  /// Throws DeviceError if the shape is beyond the device or the kernel, or if the launch fails.
  template <class Parameters>
  void run(const char* stage, void (*kernel)(Parameters), Extent blocks, int threads,
           const Parameters& parameters, int shared_bytes = 0) const {
    run_untyped(stage, reinterpret_cast<const void*>(kernel), blocks, threads, &parameters, shared_bytes);
  }

 private:
  void run_untyped(const char* stage, const void* kernel, Extent blocks, int threads, const void* parameters,
                   int shared_bytes) const;

  cudaStream_t stream_;
  Extent most_blocks_{};
  int multiprocessors_ = 0;
};

/// CUDA loads a kernel when it is first used. This does it now, so that the time counts as start-up.
template <class... Kernels>
void preload(Kernels*... kernels) {
  cudaFuncAttributes attributes{};
  for (const void* kernel : {reinterpret_cast<const void*>(kernels)...}) {
    RECON_CHECK(kStartup, cudaFuncGetAttributes(&attributes, kernel));
  }
}

}  // namespace recon::gpu
