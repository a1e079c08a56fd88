#pragma once

#include "recon/projections/scan.hpp"

namespace recon {

/// Each sign is above 0 if it speaks for intensities, below 0 if for negatives, and 0 if it is not clear.
struct PolaritySigns {
  int noise = 0;   ///< Bright pixels are noisier.
  int margin = 0;  ///< The sides of the images are bright.
  int motion = 0;  ///< What moves is dark.
  int flat = 0;    ///< The flat is as bright as the air, and brighter than the dark.

  /// Only the difference between two readings of one scan means something.
  [[nodiscard]] int sum() const { return noise + margin + motion + flat; }
};

PolaritySigns signs_of_intensities(const Acquisition& scan, const std::stop_token& stop);

Index polarity_bytes(const Acquisition& scan);

}  // namespace recon
