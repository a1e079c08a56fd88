#pragma once

#include "recon/core/index.hpp"
#include "recon/geometry/volume_grid.hpp"

namespace recon::cpu {

/// The most floats in a SIMD vector.
inline constexpr Index kMostLanes = 16;

/// A volume this thin is back-projected along x, from filtered views stored row by row. Any other is
/// back-projected along z, from views stored column by column.
inline bool is_flat(const VolumeGrid& grid) { return grid.size[2] < 8; }

/// A band of filtered views. Each has a border of zeros, one cell before and two after in both directions, so that
/// a clamped coordinate needs no further check.
struct FilteredStore {
  static constexpr Index kBorder = 3;
  /// Whole vectors are loaded, so the store must be followed by this many floats. Their values are never used.
  static constexpr Index kOverrun = 4 * kMostLanes;

  float* cells;
  Index views;
  Index columns;
  Range rows;
  bool flat;

  static Index cells_per_view(Index columns, Index rows) { return (columns + kBorder) * (rows + kBorder); }

  [[nodiscard]] Index column_stride() const { return flat ? 1 : rows.size() + kBorder; }
  [[nodiscard]] Index row_stride() const { return flat ? columns + kBorder : 1; }

  /// Valid from u = -1 and v = rows.begin - 1.
  [[nodiscard]] float* at(Index view, Index u, Index v) const {
    return cells + view % views * cells_per_view(columns, rows.size()) + (u + 1) * column_stride() +
           (v + 1 - rows.begin) * row_stride();
  }

  void clear_border(Index view) const {
    for (Index u = -1; u < columns + 2; ++u) {
      for (const Index v : {rows.begin - 1, rows.end, rows.end + 1}) *at(view, u, v) = 0;
    }
    for (Index v = rows.begin; v < rows.end; ++v) {
      for (const Index u : {Index{-1}, columns, columns + 1}) *at(view, u, v) = 0;
    }
  }
};

}  // namespace recon::cpu
