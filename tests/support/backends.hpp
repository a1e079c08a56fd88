#pragma once

#include "gpu/cuda_backend.hpp"
#include "recon/cpu/cpu_backend.hpp"
#include "tests/support/expect.hpp"

namespace recon::test {

/// Runs each test on the CPU and on the first GPU; with no GPU, that half is reported as skipped.
class OnEachBackend : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cpu") {
      backend_ = make_cpu_backend();
      return;
    }
    if (const gpu::Devices gpus = gpu::find_devices(); gpus.found.empty())
      GTEST_SKIP() << "no GPU: " << gpus.problem;
    backend_ = gpu::make_cuda_backend(0);
  }

  [[nodiscard]] const Backend& backend() const { return *backend_; }

 private:
  std::unique_ptr<Backend> backend_;
};

}  // namespace recon::test

#define RECON_ON_EACH_BACKEND(Suite)                                    \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::Values("cpu", "cuda"), \
                           [](const auto& named) { return named.param; })
