#pragma once

// These formulas are the filter of Katsevich's exact method for a helix, in the form that Noo, Pack and
// Heuscher gave it for a flat detector (Phys. Med. Biol. 48, 2003). Each ray is differentiated along the
// source's path with its direction held. The result is Hilbert-filtered along sloping lines of the detector,
// the kappa lines, and is kept within the Tam-Danielsson window.

#include "recon/projectors/filtered/row_math.hpp"

namespace recon {

/// A kappa line runs along v = `v` + `slope` u on the upright detector.
struct KappaLine {
  float v;
  float slope;

  [[nodiscard]] RECON_HOST_DEVICE float at(float u) const { return v + slope * u; }
};

/// This is what a pixel of the window takes from the filtered lines.
struct WindowPixel {
  float line;
  float weight;
};

/// These are a view and its neighbours, on an upright detector that they all share.
struct HelixViews {
  CorrectedRows before;
  CorrectedRows own;
  CorrectedRows after;
  float per_radian;  ///< This is 1 over the angle from the one neighbour to the other.
};

/// Returns the value at a whole column, between rows.
RECON_HOST_DEVICE inline float column_spline(const CorrectedRows& image, int u, float v) {
  const auto weights = spline_weights(v - std::floor(v));
  const int first = static_cast<int>(std::floor(v)) - (kResampleRows - 1);
  float sum = 0;
  for (int n = 0; n < kResampleTaps; ++n) sum += weights[n] * image.line(first + n)[u];
  return sum;
}

/// Returns a line's value at a column, to the nearest row. That is enough to extend the line.
RECON_HOST_DEVICE inline float line_sample(const CorrectedRows& image, KappaLine line, int u) {
  const float half_above = line.at(static_cast<float>(u)) + 0.5F;
  return image.line(static_cast<int>(half_above))[u];
}

/// Returns a column of an upright row, and beyond the detector's edge that edge's value.
RECON_HOST_DEVICE inline float padded_value(const UprightView& view, const CorrectedRows& image, int u, int v,
                                            int columns) {
  const MeasuredColumns measured = measured_columns(view, v, columns);
  return upright_value(view, image, std::clamp(u, measured.first, measured.last), v);
}

RECON_HOST_DEVICE inline MeasuredColumns measured_on_line(const UprightView& view, KappaLine line,
                                                          int columns) {
  return measured_columns(view, static_cast<int>(line.at(view.axis_u)), columns);
}

/// Returns the derivative on a line, half-way between columns `u - 1` and `u`, both of which are measured.
/// The part along the row is much the largest. It is taken from this view alone, and so loses no sharpness.
RECON_HOST_DEVICE inline float measured_derivative(const UprightView& view, const HelixViews& images,
                                                   KappaLine line, int u) {
  const float middle = static_cast<float>(u) - 0.5F;
  const float v = line.at(middle);
  const float across = (middle - view.axis_u) * view.inverse_focal_u;
  const float up = (v - view.source_v) * view.inverse_focal_v;
  const int row = static_cast<int>(std::floor(v));
  const float share = v - std::floor(v);

  const auto weights = spline_weights(share);
  float along_row = 0;
  for (int n = 0; n < kResampleTaps; ++n) {
    const float* values = images.own.line(row + n - (kResampleRows - 1));
    along_row += weights[n] * (values[u] - values[u - 1]);
  }
  const auto pair = [&](const CorrectedRows& image, int at) {
    return image.line(at)[u - 1] + image.line(at)[u];
  };
  const auto change = [&](int at) { return pair(images.after, at) - pair(images.before, at); };
  const float along_column = (pair(images.own, row + 1) - pair(images.own, row)) / view.inverse_focal_v;
  const float along_path = ((1 - share) * change(row) + share * change(row + 1)) * images.per_radian;
  const float level = 1 + across * across;
  return (level * along_row + 0.5F * view.inverse_focal_u * (across * up * along_column + along_path)) /
         std::sqrt(level + up * up);
}

/// Returns the value for `index` of the FFT buffer, which is laid out as for filter_input().
RECON_HOST_DEVICE inline float kappa_input(const UprightView& view, const OpenRow& open,
                                           const HelixViews& images, KappaLine line, int index,
                                           int fft_length) {
  const int u = index < (images.own.columns + fft_length) / 2 ? index : index - fft_length;
  const auto [first, last] = open.measured;
  if (u > first && u <= last) return measured_derivative(view, images, line, u);

  const auto extended = [&](int column) {
    if (column < first) return open.left.at(first - column);
    if (column > last) return open.right.at(column - last);
    return column_spline(images.own, column, line.at(static_cast<float>(column)));
  };
  const float step = extended(u) - extended(u - 1);
  if (step == 0) return 0;
  const float across = (static_cast<float>(u) - 0.5F - view.axis_u) * view.inverse_focal_u;
  return step * std::sqrt(1 + across * across);
}

/// Returns a column of a line from the FFT buffer, once that has been filtered with hilbert_spectrum().
RECON_HOST_DEVICE inline float kappa_output(const float* row, const float* column_weights, int u) {
  return (row[u + 1] - row[u]) * column_weights[u];
}

}  // namespace recon
