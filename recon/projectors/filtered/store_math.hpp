#pragma once

// These formulas carry filtered lines over to the detector from which they are back-projected, if that is not
// the one on which they were filtered.

#include "recon/projectors/filtered/kappa_math.hpp"

namespace recon {

/// This 3 x 3 matrix takes a stored pixel (u, v, 1) to (u w, v w, w) on the upright detector, or in a helix's
/// window. w is a voxel's depth there over its depth on the stored detector.
using Warp = std::array<float, 9>;

/// This is what all views share. The window's rows have the columns of the lines.
struct LineMap {
  const WindowPixel* window = nullptr;  ///< It is null unless the lines are those of a helix.
  int rows = 0;                         ///< The window, or else the upright detector, has so many.
  bool warps = false;
};

RECON_HOST_DEVICE inline WindowPixel window_between(const LineMap& map, int columns, float u, float v) {
  const int left = std::min(static_cast<int>(u), columns - 2);
  const int lower = std::min(static_cast<int>(v), map.rows - 2);
  const WindowPixel* corner = map.window + Index{lower} * columns + left;
  const auto mixed = [](WindowPixel a, WindowPixel b, float share) {
    return WindowPixel{a.line + share * (b.line - a.line), a.weight + share * (b.weight - a.weight)};
  };
  const float right = u - static_cast<float>(left);
  return mixed(mixed(corner[0], corner[1], right), mixed(corner[columns], corner[columns + 1], right),
               v - static_cast<float>(lower));
}

RECON_HOST_DEVICE inline float stored_value(const LineMap& map, const Warp& warp, const CorrectedRows& lines,
                                            int u, int v) {
  if (!map.warps) {
    const WindowPixel pixel = map.window[Index{v} * lines.columns + u];
    return pixel.weight > 0 ? pixel.weight * column_spline(lines, u, pixel.line) : 0;
  }
  const auto x = static_cast<float>(u);
  const auto y = static_cast<float>(v);
  const float inverse = 1 / (warp[6] * x + warp[7] * y + warp[8]);
  const float column = (warp[0] * x + warp[1] * y + warp[2]) * inverse;
  const float row = (warp[3] * x + warp[4] * y + warp[5]) * inverse;
  if (!(inverse > 0 && column >= 0 && row >= 0 && column <= static_cast<float>(lines.columns - 1) &&
        row <= static_cast<float>(map.rows - 1)))
    return 0;
  if (map.window == nullptr) return inverse * inverse * spline_at(lines, column, row);
  const WindowPixel pixel = window_between(map, lines.columns, column, row);
  return pixel.weight > 0 ? inverse * pixel.weight * spline_at(lines, column, pixel.line) : 0;
}

}  // namespace recon
