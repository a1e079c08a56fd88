#pragma once

#include "gpu/cuda_device.hpp"
#include "recon/cpu/cpu_device.hpp"
#include "tests/support/expect.hpp"

namespace recon::test {

/// Runs each test on the CPU and on the first GPU; with no GPU, that half is reported as skipped.
class OnEachDevice : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cpu") {
      device_ = make_cpu_device();
      return;
    }
    if (const gpu::Devices gpus = gpu::find_devices(); gpus.found.empty())
      GTEST_SKIP() << "no GPU: " << gpus.problem;
    device_ = gpu::make_cuda_device(0);
  }

  [[nodiscard]] const Device& device() const { return *device_; }

 private:
  std::unique_ptr<Device> device_;
};

}  // namespace recon::test

#define RECON_ON_EACH_DEVICE(Suite)                                     \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::Values("cpu", "cuda"), \
                           [](const auto& named) { return named.param; })
