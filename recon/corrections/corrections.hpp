#pragma once

#include <optional>
#include <vector>

#include "recon/volume/value_scale.hpp"

namespace recon {

/// What is done to the projections beyond flat and dark. An amount of 0 turns its step off.
struct Corrections {
  bool drift = false;
  double outliers = 0;  ///< the least excess of a line integral over those of all its neighbours
  double rings = 0;     ///< scales the width of the rings that are removed
  double scatter = 0;   ///< as a share of the open beam
  std::vector<double> beam_hardening{0, 1};  ///< a polynomial in the line integral, from the constant term up
  double paganin = 0;                        ///< delta / beta
  double energy_kev = 25;
  std::optional<double> water_per_mm;  ///< turns the volume into Hounsfield units
  double air_per_mm = 0;

  [[nodiscard]] bool hardens() const {
    return !beam_hardening.empty() && beam_hardening != std::vector<double>{0, 1};
  }

  [[nodiscard]] ValueScale value_scale() const {
    if (!water_per_mm) return {};
    const double gain = 1000 / (*water_per_mm - air_per_mm);
    return {static_cast<float>(gain), static_cast<float>(-gain * *water_per_mm), -1000};
  }
};

}  // namespace recon
