#pragma once

// These bins need no range in advance. Each sign has 128 for each doubling of the magnitude from 2^-20 to
// 2^12.

#include <algorithm>
#include <bit>
#include <cstdint>

#include "recon/core/host_device.hpp"

namespace recon {

inline constexpr int kHistogramBins = 8192;
inline constexpr int kLowestBinnedMagnitude = (127 - 20) << 7;

/// The bin's index rises with the value.
RECON_HOST_DEVICE inline int histogram_bin(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const int magnitude = static_cast<int>((bits & 0x7FFFFFFFU) >> 16) - kLowestBinnedMagnitude;
  const int from_zero = std::clamp(magnitude, 0, kHistogramBins / 2 - 1);
  return bits >> 31 != 0 ? kHistogramBins / 2 - 1 - from_zero : kHistogramBins / 2 + from_zero;
}

inline float histogram_bin_center(int bin) {
  const bool negative = bin < kHistogramBins / 2;
  const int from_zero = negative ? kHistogramBins / 2 - 1 - bin : bin - kHistogramBins / 2;
  const auto magnitude = std::bit_cast<float>((from_zero + kLowestBinnedMagnitude) << 16 | 0x8000);
  return negative ? -magnitude : magnitude;
}

}  // namespace recon
