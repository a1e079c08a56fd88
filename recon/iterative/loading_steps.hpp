#pragma once

// These image steps rebin a view, continue it into its margins, shear it, and lay it out for the projectors.

#include "recon/projectors/filtered/row_math.hpp"
#include "recon/projectors/padded_layout.hpp"

namespace recon::steps {

/// A tap adds a share of one real pixel to a new one.
struct Tap {
  int from;
  float weight;
};

/// Rebins an image down its columns, or along its rows.
struct Rebin {
  const float* image;
  Index given_columns;
  bool down;
  const Tap* taps;
  const int* first_taps;  ///< There is one for each new pixel, and then the number of all.
  float* out;
  Index columns;

  RECON_HOST_DEVICE void operator()(Index row, Index column) const {
    const float* line = image + (down ? column : row * given_columns);
    const Index stride = down ? given_columns : 1;
    const int* range = first_taps + (down ? row : column);
    float sum = 0;
    for (int tap = range[0]; tap < range[1]; ++tap) sum += taps[tap].weight * line[taps[tap].from * stride];
    out[row * columns + column] = sum;
  }
};

/// A row of a margin lies between the shadows of two layers.
struct MarginRow {
  int above;
  int below;
  float share;
  double axis;  ///< It is counted in the measured columns.
};

/// Fills one margin of a view. The step has a column for each of its rows.
struct FillMargin {
  float* measured;  ///< This is the first measured pixel.
  Index pitch;
  Index width;
  Index outward;  ///< It is -1 for the left margin and +1 for the right.
  Index length;
  double usual_length;
  float fading;
  const float* shadows;  ///< Each begins on the last measured column, and is one longer than the margin.
  const MarginRow* rows;

  /// Joins the layers' shadow to the measured value at the edge. A small difference between the two is a
  /// detail, which soon fades. A larger one means that this row has more or less of the body than the layers
  /// have. What is left after that belongs to something else, such as a thin stage, and is continued as a
  /// disc.
  RECON_HOST_DEVICE void operator()(Index /*row*/, Index row) const {
    constexpr float kDetailShare = 0.2F;
    constexpr float kMostGain = 1.5F;
    const MarginRow place = rows[row];
    const auto shadow = [&](Index n) {
      const float above = shadows[place.above * (length + 1) + n];
      return above + place.share * (shadows[place.below * (length + 1) + n] - above);
    };
    const Index last = outward < 0 ? 0 : width - 1;
    float* edge = measured + row * pitch + last;
    const Extension disc = fit_disc(edge, std::fabs(static_cast<double>(last) - place.axis));
    const float value = std::max(*edge, 0.0F);
    const float most_detail = kDetailShare * std::min(value, shadow(0));
    float detail = std::min(std::max(value - shadow(0), -most_detail), most_detail);
    const float body = std::min(value - detail, kMostGain * shadow(0));
    const float gain = body > 0 ? body / shadow(0) : 0;
    const float rest = value > 0 ? (value - detail - body) / value : 0;
    for (int n = 1; n <= length; ++n) {
      detail *= fading;
      edge[outward * n] = std::max(gain * shadow(n) + detail + (rest > 0 ? rest * disc.at(n) : 0), 0.0F);
    }
  }

  /// The square of a disc's shadow is a parabola about its middle. This fits one to the end of a row.
  [[nodiscard]] RECON_HOST_DEVICE Extension fit_disc(const float* edge, double to_axis) const {
    const Index count = std::min(std::max<Index>(width / 8, 4), width);
    const double from_axis = std::max(to_axis, static_cast<double>(count));
    const auto squared = [&](Index step) { return math::pow(std::max(edge[-outward * step], 0.0F), 2); };
    const auto depth = [&](Index step) {
      return static_cast<double>(step) * (2 * from_axis - static_cast<double>(step));
    };

    double mean_depth = 0;
    for (Index step = 0; step < count; ++step) mean_depth += depth(step) / static_cast<double>(count);
    double mean = 0;
    double moment = 0;
    double spread = 0;
    for (Index step = 0; step < count; ++step) {
      mean += squared(step) / static_cast<double>(count);
      moment += (depth(step) - mean_depth) * squared(step);
      spread += math::pow(depth(step) - mean_depth, 2);
    }
    const double slope = spread > 0 ? moment / spread : 0;
    // A shadow that ends just short of the edge must not be continued, whatever the fit says.
    const double at_edge = std::min(mean - slope * mean_depth, 1.1 * squared(0));
    if (!(at_edge > 0)) return {0, 0, 1};
    double reach = slope > 0 ? std::sqrt(from_axis * from_axis + at_edge / slope) - from_axis : HUGE_VAL;
    // A shadow that hardly falls is that of a flat face, and not of a huge disc. It says little about its
    // end, which is put at least half-way from the usual one to the furthest.
    if (const auto most = static_cast<double>(length); reach > most)
      reach = std::lerp(usual_length, most, (1 + most / reach) / 2);
    return {static_cast<float>(std::sqrt(at_edge)), static_cast<float>(reach), static_cast<float>(from_axis)};
  }
};

struct RowShift {
  int first_column;
  int first_tap;  ///< It is counted from the pixel that is made.
  std::array<float, kResampleTaps> weights;
};

/// Shifts each row along itself, and puts zeros beside it.
struct ShiftRows {
  const float* image;
  Index width;
  const RowShift* shifts;
  float* out;
  Index columns;

  RECON_HOST_DEVICE void operator()(Index row, Index column) const {
    const RowShift& shift = shifts[row];
    const Index given = column - shift.first_column;
    float sum = 0;
    if (given >= 0 && given < width) {
      for (int tap = 0; tap < kResampleTaps; ++tap)
        sum += shift.weights[tap] *
               image[row * width + std::clamp<Index>(given + shift.first_tap + tap, 0, width - 1)];
    }
    out[row * columns + column] = sum;
  }
};

/// Fills a plane of a padded layout, border and all. A row of this step is a group of the plane's.
struct LayOutView {
  static constexpr Index kGroupRows =
      8;  ///< More would evict one another if a row's length is a power of two.

  const float* image = nullptr;
  PaddedLayout layout;
  const int* first_columns = nullptr;
  Range measured;
  float* plane = nullptr;
  float* squares = nullptr;  ///< For each group and line, this gets the sum of the measured squares.

  RECON_HOST_DEVICE void operator()(Index group, Index line) const {
    const Index column = line - 1;
    const Range rows = Range{-1, layout.length + 1}.piece(group * kGroupRows - 1, kGroupRows);
    float sum = 0;
    for (Index row = rows.begin; row < rows.end; ++row) {
      const bool inside = row >= 0 && row < layout.length && column >= 0 && column < layout.lines;
      const float value = plane[layout.start(column, -1) + row] =
          inside ? image[row * layout.lines + column] : 0;
      if (inside && measured.contains(column - first_columns[row])) sum += value * value;
    }
    squares[group * (layout.lines + 2) + line] = sum;
  }
};

/// Adds up each column of an image. The step has one row.
struct SumColumns {
  const float* image;
  Index rows;
  Index columns;
  double* sums;

  RECON_HOST_DEVICE void operator()(Index /*row*/, Index column) const {
    double sum = 0;
    for (Index row = 0; row < rows; ++row) sum += image[row * columns + column];
    sums[column] = sum;
  }
};

}  // namespace recon::steps
