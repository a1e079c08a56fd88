#pragma once

// These formulas make a row of line integrals ready for the ramp filter. They resample it onto the upright
// detector, extend it past the edges, and weight it.

#include <algorithm>
#include <array>
#include <cmath>

#include "recon/core/host_device.hpp"
#include "recon/core/index.hpp"

namespace recon {

/// Resampling needs this many rows on each side of a position.
inline constexpr int kResampleRows = 3;
inline constexpr int kResampleTaps = 2 * kResampleRows;

/// This says how one view's upright detector relates to its real one. On the upright detector, u counts
/// columns along the orbit, and v counts rows upwards along the volume's z.
struct UprightView {
  std::array<float, 9> to_pixel;   ///< This 3 x 3 matrix takes (u, v, 1) to (column w, row w, w).
  std::array<float, 2> left_edge;  ///< The real detector's outer edges lie at u = [0] + [1] v.
  std::array<float, 2> right_edge;
  float axis_u;  ///< The level ray through the axis arrives here.
  float source_v;
  float inverse_focal_u;  ///< This is the tangent of the angle that a pixel subtends there.
  float inverse_focal_v;
  bool aligned;  ///< The two detectors' pixels coincide, and are simply copied.
};

/// These are some rows of one view's line integrals.
struct CorrectedRows {
  const float* values;
  int columns;
  int first_row;
  int detector_rows;

  /// Repeats the edge pixels beyond the detector.
  [[nodiscard]] RECON_HOST_DEVICE float at(int column, int row) const {
    const Index line = std::clamp(row, 0, detector_rows - 1) - first_row;
    return values[line * columns + std::clamp(column, 0, columns - 1)];
  }
};

/// The real detector covers these columns of an upright row.
struct MeasuredColumns {
  int first;
  int last;
};

RECON_HOST_DEVICE inline MeasuredColumns measured_columns(const UprightView& view, int v, int columns) {
  const auto row = static_cast<float>(v);
  const auto first = static_cast<int>(std::ceil(view.left_edge[0] + view.left_edge[1] * row));
  const auto last = static_cast<int>(std::floor(view.right_edge[0] + view.right_edge[1] * row));
  const int begin = std::clamp(first, 0, columns - 1);
  return {begin, std::clamp(last, begin, columns - 1)};
}

/// Returns the weights of the natural cubic spline through the samples at -2 to 3. Four taps would visibly
/// soften a tilted scan.
RECON_HOST_DEVICE inline std::array<float, kResampleTaps> spline_weights(float t) {
  const auto near = [](float x) { return ((13.0F / 11 * x - 453.0F / 209) * x - 3.0F / 209) * x + 1; };
  const auto far = [](float x) { return ((1.0F / 11 * x - 45.0F / 209) * x + 26.0F / 209) * x; };
  return {far(t), -6 * far(t), near(t), near(1 - t), -6 * far(1 - t), far(1 - t)};
}

RECON_HOST_DEVICE inline float resample(const UprightView& view, const CorrectedRows& image, int u, int v) {
  const auto& m = view.to_pixel;
  if (view.aligned) return image.at(u + static_cast<int>(m[2]), static_cast<int>(m[5]) - v);

  const auto x = static_cast<float>(u);
  const auto y = static_cast<float>(v);
  const float inverse_w = 1 / (m[6] * x + m[7] * y + m[8]);
  const float column = (m[0] * x + m[1] * y + m[2]) * inverse_w;
  const float row = (m[3] * x + m[4] * y + m[5]) * inverse_w;
  const auto down = spline_weights(row - std::floor(row));
  const auto across = spline_weights(column - std::floor(column));
  const int top = static_cast<int>(std::floor(row)) - (kResampleRows - 1);
  const int left = static_cast<int>(std::floor(column)) - (kResampleRows - 1);

  std::array<float, kResampleTaps> blend{};
  if (left >= 0 && top >= 0 && left + kResampleTaps <= image.columns &&
      top + kResampleTaps <= image.detector_rows) {
    const float* line = image.values + Index{top - image.first_row} * image.columns + left;
    for (int r = 0; r < kResampleTaps; ++r, line += image.columns) {
      for (int c = 0; c < kResampleTaps; ++c) blend[c] += down[r] * line[c];
    }
  } else {
    for (int r = 0; r < kResampleTaps; ++r) {
      for (int c = 0; c < kResampleTaps; ++c) blend[c] += down[r] * image.at(left + c, top + r);
    }
  }
  float sum = 0;
  for (int c = 0; c < kResampleTaps; ++c) sum += across[c] * blend[c];
  return sum;
}

/// Continues a row past one edge as the shadow of a disc on the axis that has the edge's value and slope.
struct Extension {
  float value;
  float length;     ///< It reaches this many pixels past the last measured one.
  float from_axis;  ///< The last measured pixel lies this far from the axis.

  [[nodiscard]] RECON_HOST_DEVICE float at(int distance) const {
    const auto x = static_cast<float>(distance);
    if (x >= length) return 0;
    return value *
           std::sqrt((length - x) * (length + x + 2 * from_axis) / (length * (length + 2 * from_axis)));
  }
};

/// `inward` is +1 at the left edge and -1 at the right. `peak` is the row's largest value: an edge that is
/// faint beside it belongs to something thin, and is never extended far.
RECON_HOST_DEVICE inline Extension fit_extension(const float* row, MeasuredColumns measured, int inward,
                                                 float axis_u, float peak) {
  const int edge = inward > 0 ? measured.first : measured.last;
  const int width = measured.last - measured.first + 1;
  const int count = std::min(std::clamp(width / 16, 4, 32), width);
  const auto n = static_cast<float>(count);
  const float middle = (n - 1) / 2;
  float sum = 0;
  float moment = 0;
  for (int step = 0; step < count; ++step) {
    sum += row[edge + inward * step];
    moment += (static_cast<float>(step) - middle) * row[edge + inward * step];
  }
  const float slope = count > 1 ? 12 * moment / (n * (n * n - 1)) : 0;
  const float value = std::min(sum / n - slope * middle, row[edge]);
  const float from_axis = std::max(std::fabs(static_cast<float>(edge) - axis_u), 1.0F);
  if (!(value > 0)) return {0, 0, from_axis};

  float length = static_cast<float>(width) / 2 * value / peak;
  if (slope > 0) {
    const float run = value / slope;
    length = std::min(length, run / (1 + std::sqrt(1 + run / from_axis)));
  }
  return {value, length, from_axis};
}

/// This is an upright row whose measured part is in place, at the start of its FFT buffer.
struct OpenRow {
  MeasuredColumns measured;
  Extension left;
  Extension right;
};

RECON_HOST_DEVICE inline OpenRow open_row(const UprightView& view, const float* row, MeasuredColumns measured,
                                          float peak) {
  return {measured, fit_extension(row, measured, 1, view.axis_u, peak),
          fit_extension(row, measured, -1, view.axis_u, peak)};
}

/// Returns a value of the upright detector, times its column's weight and the cosine of its ray.
RECON_HOST_DEVICE inline float weighted(const UprightView& view, float value, float column_weight, int u,
                                        int v) {
  const float across = (static_cast<float>(u) - view.axis_u) * view.inverse_focal_u;
  const float up = (static_cast<float>(v) - view.source_v) * view.inverse_focal_v;
  return value * column_weight / std::sqrt(1 + across * across + up * up);
}

/// Returns the value for `index` of the FFT buffer. The padding holds the right extension, then the left one.
RECON_HOST_DEVICE inline float filter_input(const UprightView& view, const OpenRow& open, const float* row,
                                            const float* column_weights, int index, int v, int columns,
                                            int fft_length) {
  const int u = index < (columns + fft_length) / 2 ? index : index - fft_length;
  float value = 0;
  if (u < open.measured.first) {
    value = open.left.at(open.measured.first - u);
  } else if (u > open.measured.last) {
    value = open.right.at(u - open.measured.last);
  } else {
    value = row[u];
  }
  return value == 0 ? 0 : weighted(view, value, column_weights[std::clamp(u, 0, columns - 1)], u, v);
}

}  // namespace recon
