#pragma once

#include "recon/core/index.hpp"

namespace recon::gpu {

/// A band of consecutive filtered views in device memory, each row by row.
struct FilteredViews {
  float* cells;
  Index view_stride;
  int pitch;  ///< floats from row to row: a multiple of 4, with zeros after the last column
  int first_row;
  int rows;
};

constexpr Index filtered_pitch(Index columns) { return round_up(columns, 4); }

}  // namespace recon::gpu
