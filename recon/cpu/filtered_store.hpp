#pragma once

#include "recon/core/index.hpp"
#include "recon/geometry/volume_grid.hpp"

namespace recon::cpu {

inline constexpr Index kMostLanes = 16;

/// A volume this thin is back-projected along x, from filtered views stored row by row. Any other is
/// back-projected along z, from views stored column by column.
inline bool is_flat(const VolumeGrid& grid) { return grid.size[2] < 8; }

/// The store holds a band of filtered views, each as lines: its rows if `flat`, else its columns.  A line
/// holds its even samples, then its odd ones. Any position lies between one of each, and so a vector of
/// voxels finds all its samples with two permutes, even if they are nearly two samples apart. Sample n is in
/// pair (n + 2) / 2, whatever the band. A border of zeros all round lets a clamped coordinate go without
/// further checks.
struct FilteredStore {
  /// Whole vectors are loaded, so the store must be followed by this many floats. Their values are never
  /// used.
  static constexpr Index kOverrun = 2 * kMostLanes;

  float* cells = nullptr;
  Index views = 0;
  Index columns = 0;
  Range rows;
  bool flat = false;

  /// Returns a size that is enough for any band of this many rows.
  static Index cells_per_view(Index columns, Index rows) { return (columns + 6) * (rows + 6); }

  [[nodiscard]] Range lines() const { return flat ? rows : Range{0, columns}; }
  [[nodiscard]] Range samples() const { return flat ? Range{0, columns} : rows; }
  [[nodiscard]] Index first_pair() const { return (samples().begin + 1) / 2; }
  [[nodiscard]] Index pairs() const { return samples().size() / 2 + 3; }

  /// Returns a line's even samples, from first_pair() on. The border adds one line before, and two after.
  [[nodiscard]] float* line(Index view, Index index) const {
    return cells + view % views * cells_per_view(columns, rows.size()) +
           (index + 1 - lines().begin) * 2 * pairs();
  }

  /// Returns where a sample is in its line.
  [[nodiscard]] Index place(Index sample) const {
    return (sample + 2) / 2 - first_pair() + (sample + 2) % 2 * pairs();
  }

  void clear_border(Index view) const {
    const Range all{2 * first_pair() - 2, 2 * (first_pair() + pairs()) - 2};
    for (Index index = lines().begin - 1; index < lines().end + 2; ++index) {
      const Range filled = lines().contains(index) ? samples() : Range{all.end, all.end};
      for (Index n = all.begin; n < filled.begin; ++n) line(view, index)[place(n)] = 0;
      for (Index n = filled.end; n < all.end; ++n) line(view, index)[place(n)] = 0;
    }
  }
};

}  // namespace recon::cpu
