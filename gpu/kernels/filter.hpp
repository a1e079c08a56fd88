#pragma once

#include "gpu/kernels/filtered_views.hpp"
#include "gpu/runtime/launch.hpp"
#include "recon/projections/pixel_formula.hpp"
#include "recon/projectors/filtered/limits.hpp"
#include "recon/projectors/filtered/row_math.hpp"

namespace recon::gpu {

inline constexpr const char* kFiltering = "filtering";

/// Raw pixels to line integrals, for a batch of views.
struct CorrectJob {
  DetectorResponse detector;
  const void* raw = nullptr;
  bool raw_is_float = false;
  Range raw_rows;
  float* corrected = nullptr;
  Range rows;
  Range counted_rows;
  ViewTally* tallies = nullptr;  ///< of the batch's first view, and on
  std::array<ViewFactors, kMostViewsAtOnce> factors{};
};

/// The FFT buffer, and which rows of a batch it holds. Those are counted through the views, then the band.
struct RowChunk {
  float* buffer;
  int length;    ///< rows lie length + 2 floats apart
  int capacity;  ///< the rows in the buffer; those after `count` are zero
  int first;
  int count;
  int columns;  ///< of the upright detector
  int band_first_row;
  int band_rows;
};

/// Line integrals to the FFT's input.
struct PrepareJob {
  RowChunk chunk;
  CorrectedRows first_image;
  Index image_stride;
  const float* column_weights;
  std::array<UprightView, kMostViewsAtOnce> views;
};

void preload_filter_kernels();
void launch_correct(const Launcher& launcher, const CorrectJob& job, Index views);
void launch_prepare(const Launcher& launcher, const PrepareJob& job);
/// Multiplies the transformed rows by `spectrum`.
void launch_apply_ramp(const Launcher& launcher, const RowChunk& chunk, const float* spectrum);
/// Copies the filtered rows to their places, in the batch's first view and on.
void launch_store(const Launcher& launcher, const RowChunk& chunk, const FilteredViews& store);

}  // namespace recon::gpu
