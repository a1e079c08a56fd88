#pragma once

#include "recon/core/host_device.hpp"

namespace recon {

/// Converts attenuation to the unit of the volume.
struct ValueScale {
  float gain = 1;
  float offset = 0;
  float air = 0;  ///< Voxels outside the mask get this value.

  [[nodiscard]] RECON_HOST_DEVICE bool converts() const { return air != 0; }
  [[nodiscard]] RECON_HOST_DEVICE float of(float attenuation) const { return gain * attenuation + offset; }
  [[nodiscard]] const char* unit() const { return converts() ? "HU" : "1/mm"; }
};

}  // namespace recon
