#pragma once

// From a raw pixel to a line integral, with flawed pixels repaired.

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "recon/core/host_device.hpp"
#include "recon/core/index.hpp"

namespace recon {

/// How far the repair looks for a sound pixel. The rows are this stage's halo.
inline constexpr int kRepairRows = 2;
inline constexpr int kRepairColumns = 32;

enum class Flaw : std::uint8_t { none, dead, zero, not_finite };

struct CorrectedPixel {
  float value;
  Flaw flaw;
};

/// What was met in some pixels of one view. Whole numbers only, so the order of adding does not matter. Dead
/// pixels are the same in all views, and are counted by the survey.
struct ViewTally {
  static constexpr float kUnitsPerIntegral = 256;

  unsigned int zero = 0;
  unsigned int not_finite = 0;
  unsigned int pixels = 0;
  long long integrals = 0;

  RECON_HOST_DEVICE void count(CorrectedPixel pixel) {
    zero += pixel.flaw == Flaw::zero ? 1 : 0;
    not_finite += pixel.flaw == Flaw::not_finite ? 1 : 0;
    ++pixels;
    if (std::fabs(pixel.value) < 1e6F) integrals += static_cast<int>(pixel.value * kUnitsPerIntegral);
  }

  RECON_HOST_DEVICE ViewTally operator+(const ViewTally& other) const {
    return {zero + other.zero, not_finite + other.not_finite, pixels + other.pixels,
            integrals + other.integrals};
  }

  /// Of the line integrals.
  [[nodiscard]] float mean() const {
    return static_cast<float>(integrals) / static_cast<float>(pixels) / kUnitsPerIntegral;
  }
};

/// What is the same for all views. The maps cover the whole detector, in the memory of whoever uses them.
struct DetectorResponse {
  int columns = 0;
  int rows = 0;
  bool intensities = false;
  float inverse_white = 1;              ///< used when there are no maps
  float least_signal = 0;               ///< keeps the logarithm of a starved pixel in bounds
  const float* dark = nullptr;          ///< both maps or neither
  const float* inverse_gain = nullptr;  ///< 0 marks a dead pixel
};

/// Some rows of one raw view.
template <class Pixel>
struct RawRows {
  const Pixel* pixels;
  int first_row;
  float inverse_exposure;
};

/// One pixel by itself. A flawed one gets the value that it keeps if it cannot be repaired.
template <class Pixel>
RECON_HOST_DEVICE inline CorrectedPixel measure_pixel(const DetectorResponse& detector,
                                                      const RawRows<Pixel>& raw, int column, int row) {
  const auto value = static_cast<float>(raw.pixels[Index{row - raw.first_row} * detector.columns + column]);
  const bool finite = std::fabs(value) <= FLT_MAX;
  if (!detector.intensities) return {finite ? value : 0, finite ? Flaw::none : Flaw::not_finite};

  const Index at = Index{row} * detector.columns + column;
  const bool mapped = detector.dark != nullptr;
  const float inverse_gain = mapped ? detector.inverse_gain[at] : detector.inverse_white;
  if (inverse_gain == 0) return {0, Flaw::dead};
  if (!finite) return {0, Flaw::not_finite};
  const float signal = mapped ? value - detector.dark[at] : value;
  const float bounded = signal > detector.least_signal ? signal : detector.least_signal;
  return {-std::log(bounded * inverse_gain * raw.inverse_exposure), signal > 0 ? Flaw::none : Flaw::zero};
}

/// A flawed pixel takes the mean of the nearest sound one in each of four directions, weighted by nearness.
template <class Pixel>
RECON_HOST_DEVICE inline CorrectedPixel correct_pixel(const DetectorResponse& detector,
                                                      const RawRows<Pixel>& raw, int column, int row) {
  const CorrectedPixel own = measure_pixel(detector, raw, column, row);
  if (own.flaw == Flaw::none) return own;

  float sum = 0;
  float weights = 0;
  for (int direction = 0; direction < 4; ++direction) {
    const bool sideways = direction < 2;
    const int sign = direction % 2 == 0 ? -1 : 1;
    const int reach = sideways ? +kRepairColumns : +kRepairRows;
    for (int distance = 1; distance <= reach; ++distance) {
      const int c = sideways ? column + sign * distance : column;
      const int r = sideways ? row : row + sign * distance;
      if (c < 0 || c >= detector.columns || r < 0 || r >= detector.rows) break;
      const CorrectedPixel neighbour = measure_pixel(detector, raw, c, r);
      if (neighbour.flaw != Flaw::none) continue;
      sum += neighbour.value / static_cast<float>(distance);
      weights += 1 / static_cast<float>(distance);
      break;
    }
  }
  return {weights > 0 ? sum / weights : own.value, own.flaw};
}

}  // namespace recon
