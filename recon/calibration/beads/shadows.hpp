#pragma once

#include <span>
#include <vector>

#include "recon/geometry/orientation.hpp"

namespace recon {

/// A shadow is a round dense spot in a view.
struct Shadow {
  double column = 0;
  double row = 0;
  double area = 0;  ///< It is in pixels.
};

/// Finds the whole, round, separate spots in an image of line integrals. Of several thresholds, the one that
/// gives the most and largest is taken, so that a holder may lie behind them. `row_in_columns` is a pixel's
/// height over its width.
std::vector<Shadow> find_shadows(std::span<const float> integrals, ImageSize size, double row_in_columns);

}  // namespace recon
