#include "gpu/runtime/check.hpp"

#include <string_view>

#include "recon/core/error.hpp"

namespace recon::gpu {
namespace {

[[noreturn]] void fail(std::string_view stage, std::string_view call, std::string_view cause,
                       bool out_of_memory) {
  const std::string_view function = call.substr(0, call.find('('));
  if (out_of_memory) {
    throw ResourceError(
        "{} failed during {}: {}. Close other programs that use the GPU, or give a lower --memory-limit",
        function, stage, cause);
  }
  throw DeviceError("{} failed during {}: {}. Check the GPU with 'recon devices --test', or use --device cpu",
                    function, stage, cause);
}

}  // namespace

void check(cudaError_t status, const char* stage, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // This clears the error, so that no later call is blamed for it.
  fail(stage, call, fmt::format("{} ({})", cudaGetErrorString(status), cudaGetErrorName(status)),
       status == cudaErrorMemoryAllocation);
}

void check(cufftResult status, const char* stage, const char* call) {
  if (status == CUFFT_SUCCESS) return;
  const bool out_of_memory = status == CUFFT_ALLOC_FAILED;
  fail(stage, call, out_of_memory ? "out of memory" : fmt::format("cuFFT error {}", static_cast<int>(status)),
       out_of_memory);
}

}  // namespace recon::gpu
