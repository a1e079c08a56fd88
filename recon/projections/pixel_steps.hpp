#pragma once

// These are the image steps by which sources take in, bin and mend raw pixels.

#include <cstddef>
#include <type_traits>

#include "recon/core/index.hpp"
#include "recon/core/sample_type.hpp"

namespace recon::steps {

/// Packs rows of a caller's array, whatever its type and its strides in bytes.
struct TakeSamples {
  const std::byte* from;
  SampleType type;
  Index per_row;
  Index per_column;
  void* to;
  SampleType new_type;
  Index columns;

  RECON_HOST_DEVICE void operator()(Index row, Index column) const {
    const std::byte* place = from + row * per_row + column * per_column;
    const double value = with_sample_type(type, [&](auto sample) {
      return static_cast<double>(*reinterpret_cast<const decltype(sample)*>(place));
    });
    with_sample_type(new_type, [&](auto sample) {
      static_cast<decltype(sample)*>(to)[row * columns + column] = static_cast<decltype(sample)>(value);
    });
  }
};

/// It sums in the order of average_blocks(), which is quicker on the host.
template <class Pixel>
struct Bin {
  const Pixel* fine;
  Index fine_columns;
  Index block_columns;
  Index block_rows;
  float* means;

  RECON_HOST_DEVICE void operator()(Index row, Index column) const {
    const Pixel* first = fine + row * block_rows * fine_columns + column * block_columns;
    float sum = 0;
    for (Index across = 0; across < block_columns; ++across) {
      float part = 0;
      for (Index down = 0; down < block_rows; ++down) part += first[down * fine_columns + across];
      sum += part;
    }
    means[row * (fine_columns / block_columns) + column] =
        sum / static_cast<float>(block_columns * block_rows);
  }
};

// The next two steps take all their pixels for one row.

template <class Pixel>
struct AddFrame {
  const Pixel* frame;
  float* means;
  bool is_first;
  float divisor;  ///< It is 1 but for the last frame.

  RECON_HOST_DEVICE void operator()(Index /*row*/, Index n) const {
    means[n] = ((is_first ? 0 : means[n]) + frame[n]) / divisor;
  }
};

template <class Pixel>
struct Invert {
  Pixel* pixels;
  Pixel black;

  RECON_HOST_DEVICE void operator()(Index /*row*/, Index n) const {
    pixels[n] = static_cast<Pixel>(black - pixels[n]);
  }
};

/// A gap is a run of defects along a row or a column. It is bridged from the sound pixels at its ends.
struct Gap {
  Index line;
  Range span;    ///< These of its pixels are filled.
  Index before;  ///< At the image's edge, this is the same pixel as `after`.
  Index after;
  bool lone = false;  ///< Its pixels have been filled the other way already, and get the mean of both.
};

/// Fills one gap for each column of the step.
template <class Pixel>
struct BridgeGaps {
  Pixel* pixels = nullptr;
  Index first = 0;  ///< This counts the image's pixels before those.
  Index per_line = 0;
  Index per_place = 0;
  const Gap* gaps = nullptr;
  Range places;

  RECON_HOST_DEVICE void operator()(Index /*row*/, Index n) const {
    const Gap gap = gaps[n];
    const Range wanted = intersection(gap.span, places);
    const auto at = [&](Index place) -> Pixel& {
      return pixels[gap.line * per_line + place * per_place - first];
    };
    for (Index place = wanted.begin; place < wanted.end; ++place) {
      float value = at(gap.before);
      if (gap.before != gap.after) {
        value += (at(gap.after) - value) * static_cast<float>(place - gap.before) /
                 static_cast<float>(gap.after - gap.before);
      }
      if (gap.lone) value = (value + at(place)) / 2;
      at(place) = static_cast<Pixel>(std::is_integral_v<Pixel> ? value + 0.5F : value);
    }
  }
};

}  // namespace recon::steps
