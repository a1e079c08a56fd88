#pragma once

#include "recon/core/index.hpp"

namespace recon {

struct ImageSize {
  Index columns = 0;
  Index rows = 0;

  [[nodiscard]] Index pixels() const { return columns * rows; }
  bool operator==(const ImageSize&) const = default;
};

/// This is one of the eight ways to turn and mirror an image: first the transposition, then the flips.
struct Orientation {
  bool transpose = false;
  bool flip_columns = false;
  bool flip_rows = false;

  /// Turns anticlockwise by a multiple of 90 degrees, then mirrors.
  static Orientation turned(int rotate_deg, bool mirror_columns, bool mirror_rows) {
    return {rotate_deg % 180 != 0, (rotate_deg >= 180) != mirror_columns,
            (rotate_deg == 90 || rotate_deg == 180) != mirror_rows};
  }

  [[nodiscard]] ImageSize applied_to(ImageSize size) const {
    return transpose ? ImageSize{size.rows, size.columns} : size;
  }
  bool operator==(const Orientation&) const = default;
};

/// This many pixels are dropped at each edge.
struct Crop {
  Index left = 0;
  Index top = 0;
  Index right = 0;
  Index bottom = 0;

  [[nodiscard]] ImageSize applied_to(ImageSize size) const {
    return {size.columns - left - right, size.rows - top - bottom};
  }
};

}  // namespace recon
