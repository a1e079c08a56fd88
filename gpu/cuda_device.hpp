#pragma once

// This is how the module's devices are found. It needs no CUDA header, and exists in builds without CUDA too.

#include <memory>
#include <string>
#include <vector>

#include "recon/projectors/device.hpp"

namespace recon::gpu {

struct DeviceInfo {
  int index = 0;
  std::string model;
  std::string capability;  ///< An example is "9.0".
};

struct Devices {
  std::vector<DeviceInfo> found;
  std::string problem;  ///< If none was found, this gives the cause and the remedy.
};

/// The name is as --device takes it.
inline std::string name_of(int index) { return fmt::format("cuda:{}", index); }

/// Never throws for want of a driver or a card.
Devices find_devices();

/// Throws DeviceError, with the cause and the remedy, if the device is missing or cannot run this build.
std::unique_ptr<Device> make_cuda_device(int index);

}  // namespace recon::gpu
