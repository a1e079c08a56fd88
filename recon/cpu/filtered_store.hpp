#pragma once

#include <array>

#include "recon/core/index.hpp"

namespace recon::cpu {

/// The store holds a band of filtered views, each with a column of zeros at both sides.
struct FilteredStore {
  /// Whole vectors are loaded, so this many floats must lie before and after the store. Their values are
  /// never used.
  static constexpr Index kOverrun = 128;
  static constexpr Index kBorderRows = 2;
  /// Rows are saved this many at a time, so that whole cache lines of a column are written at once.
  static constexpr Index kRowsAtOnce = 16;

  float* cells = nullptr;
  Index views = 0;
  Index columns = 0;
  Range rows;
  bool flat = false;  ///< Views are stored row by row for a flat volume, and column by column for any other.

  /// Returns a size that is enough for any band of this many rows.
  static Index cells_per_view(Index columns, Index rows) { return (columns + 2) * (rows + 2 * kBorderRows); }

  /// A column holds the band's even rows, then its odd ones. Any position lies between one of each, and so a
  /// vector of voxels finds all its samples with two permutes, even if they are nearly two rows apart.
  [[nodiscard]] float* column(Index view, Index index) const {
    return start(view) + (index + 1) * 2 * pairs();
  }
  [[nodiscard]] Index pairs() const { return ceil_div(rows.size(), 2); }
  [[nodiscard]] Index place_in_column(Index row) const {
    return (row - rows.begin) / 2 + (row - rows.begin) % 2 * pairs();
  }

  /// Returns a row's column 0. The band has kBorderRows of zeros above and below.
  [[nodiscard]] float* row(Index view, Index index) const {
    return start(view) + (index + kBorderRows - rows.begin) * row_pitch() + 1;
  }
  [[nodiscard]] Index row_pitch() const { return columns + 2; }

  /// Stores some rows of a view, which lie `pitch` floats apart.
  void save(Index view, Range some, const float* values, Index pitch) const {
    if (some.begin == rows.begin) clear_border(view);
    if (flat) {
      for (Index n = 0; n < some.size(); ++n)
        std::copy_n(values + n * pitch, columns, row(view, some.begin + n));
      return;
    }
    std::array<Index, kRowsAtOnce> places{};
    for (Index n = 0; n < some.size(); ++n) places[n] = place_in_column(some.begin + n);
    float* to = column(view, 0);
    for (Index u = 0; u < columns; ++u, to += 2 * pairs()) {
      for (Index n = 0; n < some.size(); ++n) to[places[n]] = values[n * pitch + u];
    }
  }

 private:
  void clear_border(Index view) const {
    if (!flat) {
      for (const Index index : {Index{-1}, columns}) std::fill_n(column(view, index), 2 * pairs(), 0.0F);
      return;
    }
    for (const Index index : {rows.begin - kBorderRows, rows.end})
      std::fill_n(row(view, index) - 1, kBorderRows * row_pitch(), 0.0F);
    for (Index index = rows.begin; index < rows.end; ++index)
      row(view, index)[-1] = row(view, index)[columns] = 0;
  }

  [[nodiscard]] float* start(Index view) const {
    return cells + view % views * cells_per_view(columns, rows.size());
  }
};

}  // namespace recon::cpu
