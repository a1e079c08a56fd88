#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "recon/geometry/orientation.hpp"

namespace recon {

struct Raster {
  ImageSize size;
  std::vector<float> values;

  [[nodiscard]] bool empty() const { return values.empty(); }
  [[nodiscard]] float operator()(Index column, Index row) const {
    return values[row * size.columns + column];
  }
};

inline double sum_of_squares(std::span<const float> values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

/// The rows may be those of several images.
inline std::vector<double> column_sums(std::span<const float> rows, Index columns) {
  std::vector<double> sums(columns);
  for (Index n = 0; n < std::ssize(rows); ++n) sums[n % columns] += rows[n];
  return sums;
}

}  // namespace recon
