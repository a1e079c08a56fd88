#pragma once

#include "recon/projectors/rays.hpp"

namespace recon {

/// This leads from the pixels of a view's real detector to those of its upright one, and back.
struct DetectorMap {
  using Pair = std::array<float, 2>;

  /// These give a pixel's place on the detector. On a curved one, that is a fan angle and a height.
  std::array<Triple, 2> to_place;
  std::array<Triple, 2> from_place;
  std::array<Triple, 3> to_upright;  ///< This and its inverse act on rays.
  std::array<Triple, 3> from_upright;
  bool curved;
  bool aligned;  ///< Each pixel is one of the upright detector's.

  RECON_FORMULA static float product(const Triple& row, const Triple& with) {
    return fused(row[0], with[0], fused(row[1], with[1], row[2] * with[2]));
  }

  [[nodiscard]] RECON_FORMULA Pair upright_pixel(int column, int row) const {
    const Triple pixel{static_cast<float>(column), static_cast<float>(row), 1};
    Triple ray{product(to_place[0], pixel), product(to_place[1], pixel), 1};
    if (curved) ray = {ray[0] * series(ray[0], 1), ray[1], series(ray[0], 0)};
    const float inverse = 1 / product(to_upright[2], ray);
    return {product(to_upright[0], ray) * inverse, product(to_upright[1], ray) * inverse};
  }

  /// A ray that leads away from the real detector gets a pixel far beside it.
  [[nodiscard]] RECON_FORMULA Pair real_pixel(float column, float row) const {
    constexpr float kNowhere = -1e9F;
    const Triple pixel{column, row, 1};
    const float aside = product(from_upright[0], pixel);
    const float ahead = product(from_upright[2], pixel);
    if (!(ahead > 0)) return {kNowhere, kNowhere};
    const float depth = curved ? std::sqrt(fused(aside, aside, ahead * ahead)) : ahead;
    const float inverse = 1 / depth;
    const Triple place{curved ? twice_arctangent(aside / (ahead + depth)) : aside * inverse,
                       product(from_upright[1], pixel) * inverse, 1};
    return {product(from_place[0], place), product(from_place[1], place)};
  }

 private:
  /// Gives the cosine if `odd` is 0, and else the sine over the angle. The angle is less than a right one.
  RECON_FORMULA static float series(float angle, int odd) {
    float sum = 1;
    for (int n = 14 + odd; n > 1; n -= 2)
      sum = fused(-angle * angle * (1 / static_cast<float>(n * (n - 1))), sum, 1);
    return sum;
  }

  /// The tangent is less than 1. Halving the angle once more makes the series short.
  RECON_FORMULA static float twice_arctangent(float tangent) {
    const float half = tangent / (1 + std::sqrt(fused(tangent, tangent, 1)));
    float sum = 0;
    for (int n = 15; n > 0; n -= 2) sum = fused(-half * half, sum, 1 / static_cast<float>(n));
    return 4 * half * sum;
  }
};

/// Gives the weight of a pixel that lies so far away, in Keys's cubic interpolation.
RECON_FORMULA float cubic_weight(float distance) {
  const float d = std::fabs(distance);
  if (d < 1) return fused(fused(1.5F, d, -2.5F), d * d, 1);
  return d < 2 ? fused(fused(fused(-0.5F, d, 2.5F), d, -4), d, 2) : 0;
}

}  // namespace recon
