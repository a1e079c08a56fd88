#pragma once

// These formulas make a row of line integrals ready for the ramp filter. They resample it onto the upright
// detector, extend it past the edges, and weight it. They also average it over a large voxel's shadow.

#include <algorithm>
#include <array>
#include <cmath>

#include "recon/core/host_device.hpp"
#include "recon/core/index.hpp"
#include "recon/core/math.hpp"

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
  bool aligned;  ///< The two detectors' pixels coincide, and need no interpolation.
  bool curved;   ///< The matrix and its (u, v) are then those of the unrolled detector.
  /// If above 0, a row is the mean over so many strips, which lie on top of one another. They are so short
  /// that each may follow a real column.
  int strips;
  float strip_height;  ///< It is counted in upright rows.
  /// A voxel's edges along x and y cover so many columns. Both are 0 if the columns are not averaged.
  std::array<float, 2> voxel_shadow;
};

/// This says where a point of the upright detector lies on the real one.
struct RealPixel {
  float column;
  float row;
  float rows_per_v;
};

RECON_HOST_DEVICE inline RealPixel real_pixel(const UprightView& view, float u, float v) {
  float shrink = 1;
  if (view.curved) {
    const float across = (u - view.axis_u) * view.inverse_focal_u;
    shrink = 1 / std::sqrt(1 + across * across);
    u = view.axis_u + math::arctangent(across) / view.inverse_focal_u;
    v = view.source_v + (v - view.source_v) * shrink;
  }
  const auto& m = view.to_pixel;
  const float inverse_w = 1 / (m[6] * u + m[7] * v + m[8]);
  const float row = (m[3] * u + m[4] * v + m[5]) * inverse_w;
  return {(m[0] * u + m[1] * v + m[2]) * inverse_w, row, (m[4] - row * m[7]) * inverse_w * shrink};
}

/// These are some rows of an image, such as a view's line integrals.
struct CorrectedRows {
  const float* values;
  int columns;
  int first_row;
  int detector_rows;

  /// This and at() repeat the edge pixels beyond the detector.
  [[nodiscard]] RECON_HOST_DEVICE const float* line(int row) const {
    return values + Index{std::clamp(row, 0, detector_rows - 1) - first_row} * columns;
  }
  [[nodiscard]] RECON_HOST_DEVICE float at(int column, int row) const {
    return line(row)[std::clamp(column, 0, columns - 1)];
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

/// A strip is a stretch of a real column. It weights each row by the share that lies in that row.
struct Strip {
  float top;
  float bottom;
  float inverse_height;

  /// A strip is at least one row high, and then interpolates linearly.
  RECON_HOST_DEVICE Strip(float middle, float height)
      : top(middle - std::max(std::fabs(height), 1.0F) / 2),
        bottom(middle + std::max(std::fabs(height), 1.0F) / 2),
        inverse_height(1 / (bottom - top)) {}

  [[nodiscard]] RECON_HOST_DEVICE int first() const { return static_cast<int>(std::floor(top + 0.5F)); }
  [[nodiscard]] RECON_HOST_DEVICE int last() const { return static_cast<int>(std::ceil(bottom - 0.5F)); }
  [[nodiscard]] RECON_HOST_DEVICE float weight(int row) const {
    const auto middle = static_cast<float>(row);
    return (std::min(bottom, middle + 0.5F) - std::max(top, middle - 0.5F)) * inverse_height;
  }
};

/// An aligned view has one strip, which is the same in all columns.
RECON_HOST_DEVICE inline Strip aligned_strip(const UprightView& view, int v) {
  const auto& m = view.to_pixel;
  return {m[4] * static_cast<float>(v) + m[5], m[4] * view.strip_height};
}

/// Returns the mean over the strip that has its middle at (x, y) on the upright detector.
RECON_HOST_DEVICE inline float strip_mean(const UprightView& view, const CorrectedRows& image, float x,
                                          float y) {
  const auto [column, row, rows_per_v] = real_pixel(view, x, y);
  const Strip strip(row, rows_per_v * view.strip_height);
  const auto across = spline_weights(column - std::floor(column));
  const int left = static_cast<int>(std::floor(column)) - (kResampleRows - 1);
  const int first = strip.first();
  const int last = strip.last();

  std::array<float, kResampleTaps> blend{};
  if (left >= 0 && first >= 0 && left + kResampleTaps <= image.columns && first < last &&
      last < image.detector_rows) {
    // The rows between the two ends all have the same weight.
    const float* top = image.line(first) + left;
    const float* bottom = image.line(last) + left;
    for (const float* line = top + image.columns; line < bottom; line += image.columns) {
      for (int c = 0; c < kResampleTaps; ++c) blend[c] += line[c];
    }
    for (int c = 0; c < kResampleTaps; ++c)
      blend[c] =
          strip.inverse_height * blend[c] + strip.weight(first) * top[c] + strip.weight(last) * bottom[c];
  } else {
    for (int r = first; r <= last; ++r) {
      for (int c = 0; c < kResampleTaps; ++c) blend[c] += strip.weight(r) * image.at(left + c, r);
    }
  }
  float sum = 0;
  for (int c = 0; c < kResampleTaps; ++c) sum += across[c] * blend[c];
  return sum;
}

/// Returns the mean over a voxel's height, for a view that has strips.
RECON_HOST_DEVICE inline float average_rows(const UprightView& view, const CorrectedRows& image, int u,
                                            int v) {
  float sum = 0;
  if (view.aligned) {
    const Strip strip = aligned_strip(view, v);
    for (int row = strip.first(); row <= strip.last(); ++row)
      sum += strip.weight(row) * image.at(u + static_cast<int>(view.to_pixel[2]), row);
    return sum;
  }
  if (view.strips == 1) return strip_mean(view, image, static_cast<float>(u), static_cast<float>(v));
  const auto strips = static_cast<float>(view.strips);
  for (int n = 0; n < view.strips; ++n) {
    const float rise = (static_cast<float>(n) - (strips - 1) / 2) * view.strip_height;
    sum += strip_mean(view, image, static_cast<float>(u), static_cast<float>(v) + rise);
  }
  return sum / strips;
}

/// Returns the value between an image's pixels.
RECON_HOST_DEVICE inline float spline_at(const CorrectedRows& image, float column, float row) {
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

/// Returns the value at a pixel of the upright detector, for a view that has no strips.
RECON_HOST_DEVICE inline float resample(const UprightView& view, const CorrectedRows& image, int u, int v) {
  const auto& m = view.to_pixel;
  if (view.aligned) return image.at(u + static_cast<int>(m[2]), static_cast<int>(m[5]) - v);
  const RealPixel at = real_pixel(view, static_cast<float>(u), static_cast<float>(v));
  return spline_at(image, at.column, at.row);
}

/// Does the same for any view.
RECON_HOST_DEVICE inline float upright_value(const UprightView& view, const CorrectedRows& image, int u,
                                             int v) {
  return view.strips > 0 ? average_rows(view, image, u, v) : resample(view, image, u, v);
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

/// Returns the gain at frequency `n` of a mean over so many columns.
RECON_HOST_DEVICE inline float box_gain(float columns, int n, int fft_length) {
  return math::sinc(columns * static_cast<float>(n) / static_cast<float>(fft_length));
}

/// Returns the gain of a mean over a voxel's shadow, which is a trapezoid. It is exactly 1 if there is none.
RECON_HOST_DEVICE inline float shadow_gain(const std::array<float, 2>& shadow, int n, int fft_length) {
  return box_gain(shadow[0], n, fft_length) * box_gain(shadow[1], n, fft_length);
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
