#pragma once

// These image steps lead from a view's line integrals to a plane of a projector's array, and back.

#include <cfloat>

#include "recon/projectors/filtered/row_math.hpp"
#include "recon/projectors/rays.hpp"

namespace recon::steps {

/// Interpolates a view at some places, each a column and a row. They count as one row.
struct SampleView {
  CorrectedRows image;
  const std::array<float, 2>* places;
  float* out;

  RECON_HOST_DEVICE void operator()(Index /*row*/, Index n) const {
    out[n] = spline_at(image, places[n][0], places[n][1]);
  }
};

/// Multiplies each pixel by its ray's cosine, or divides it.
struct WeighByCosine {
  float* image;
  Index columns;
  const RowCosines* cosines;
  bool divides;

  RECON_HOST_DEVICE void operator()(Index row, Index column) const {
    const float cosine = cosines[row].at(static_cast<int>(column));
    float& pixel = image[row * columns + column];
    pixel = divides ? pixel / cosine : pixel * cosine;
  }
};

/// Sets the flag if any of the values, which count as one row, is NaN or infinity.
struct FlagNotFinite {
  const float* values;
  int* flag;

  RECON_HOST_DEVICE void operator()(Index /*row*/, Index n) const {
    if (!(std::fabs(values[n]) <= FLT_MAX)) *flag = 1;
  }
};

}  // namespace recon::steps
