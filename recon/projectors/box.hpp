#pragma once

// This file fixes the order in which a step goes through an array. It is the same on every device and for any
// number of threads, and so are the sums: each lane of a piece adds up its own values, the lanes are added by
// halving, and the pieces one after another.

#include "recon/projectors/padded_layout.hpp"

namespace recon {

inline constexpr int kSumLanes = 32;

struct Sums {
  double first = 0;
  double second = 0;

  RECON_HOST_DEVICE void operator+=(const Sums& other) {
    first += other.first;
    second += other.second;
  }
};

/// A spot is the place of one value in a padded layout.
struct Spot {
  Index at;
  int along;
  int line;
  int plane;

  [[nodiscard]] RECON_HOST_DEVICE Spot further(int n) const { return {at + n, along + n, line, plane}; }
};

/// A box is a part of a padded layout.
struct Box {
  static constexpr Index kPieceLines = 16;

  PaddedLayout layout;
  Range along{0, layout.length};
  Range lines{0, layout.lines};
  Range planes{0, layout.planes};

  [[nodiscard]] RECON_HOST_DEVICE Index pieces() const {
    return ceil_div(lines.size(), kPieceLines) * planes.size();
  }

  /// Calls `visit` with the first spot of each line of a piece.
  template <class Visit>
  RECON_HOST_DEVICE void for_each_line(Index piece, const Visit& visit) const {
    const Index in_plane = ceil_div(lines.size(), kPieceLines);
    const Index plane = planes.begin + piece / in_plane;
    const Index first = lines.begin + piece % in_plane * kPieceLines;
    for (Index line = first; line < first + kPieceLines && line < lines.end; ++line)
      visit(Spot{layout.start(line, plane) + along.begin, static_cast<int>(along.begin),
                 static_cast<int>(line), static_cast<int>(plane)});
  }
};

}  // namespace recon
