#pragma once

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

}  // namespace recon
