#pragma once

#include "recon/projectors/device.hpp"

namespace recon::app {

/// A wrong answer can repeat perfectly, so a device is also held to the truth and to the CPU. Both figures
/// are relative L2 distances on a small, noisy, tilted scan.
struct SelfTest {
  static constexpr double kPhantomLimit = 0.15;  ///< Noise and blurred edges account for most of this.
  static constexpr double kCpuLimit = 1e-4;

  double from_phantom = 0;
  double from_cpu = 0;

  [[nodiscard]] bool passed() const { return from_phantom <= kPhantomLimit && from_cpu <= kCpuLimit; }
};

SelfTest test_device(std::shared_ptr<const Device> device, const std::stop_token& stop);

}  // namespace recon::app
