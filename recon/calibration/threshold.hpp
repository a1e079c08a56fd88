#pragma once

#include <array>
#include <span>

#include "recon/core/quantile.hpp"

namespace recon {

/// Returns the threshold that lies midway between the means of the two classes that it makes.
inline float dividing_level(std::span<const float> values) {
  float level = quantile(std::vector(values.begin(), values.end()), 0.999) / 4;
  for (int round = 0; round < 20; ++round) {
    std::array<double, 2> sums{};
    std::array<double, 2> counts{};
    for (const float value : values) {
      sums[value > level ? 1 : 0] += value;
      ++counts[value > level ? 1 : 0];
    }
    if (counts[0] == 0 || counts[1] == 0) break;
    level = static_cast<float>((sums[0] / counts[0] + sums[1] / counts[1]) / 2);
  }
  return level;
}

}  // namespace recon
