#pragma once

#include "recon/core/index.hpp"

namespace recon::gpu {

/// This is a band of consecutive filtered views in device memory, each row by row.
struct FilteredViews {
  float* cells;
  Index view_stride;
  int pitch;  ///< Rows lie this many floats apart. It is a multiple of 4, and zeros follow the last column.
  int first_row;
  int rows;
};

constexpr Index filtered_pitch(Index columns) { return round_up(columns, 4); }

}  // namespace recon::gpu
