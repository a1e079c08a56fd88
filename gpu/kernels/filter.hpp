#pragma once

#include "gpu/kernels/filtered_views.hpp"
#include "gpu/runtime/launch.hpp"
#include "recon/projections/pixel_formula.hpp"
#include "recon/projectors/filtered/limits.hpp"
#include "recon/projectors/filtered/row_math.hpp"

namespace recon::gpu {

inline constexpr const char* kFiltering = "filtering";

/// This job turns the raw pixels of a batch of views into line integrals.
struct CorrectJob {
  DetectorResponse detector;
  const void* raw = nullptr;
  bool raw_is_float = false;
  Range raw_rows;
  float* corrected = nullptr;
  Range rows;
  Range counted_rows;
  ViewTally* tallies = nullptr;  ///< They start at the batch's first view.
  std::array<ViewFactors, kMostViewsAtOnce> factors{};
};

/// A chunk is the rows of a batch that the FFT buffer holds. Rows are counted through each view in turn.
struct RowChunk {
  float* buffer;
  int length;    ///< Rows lie length + 2 floats apart.
  int capacity;  ///< The buffer has this many rows. Those after `count` are zero.
  int first;
  int count;
  int columns;  ///< The upright detector has this many.
  int band_first_row;
  int band_rows;
};

/// This job turns line integrals into the FFT's input.
struct PrepareJob {
  RowChunk chunk;
  CorrectedRows first_image;
  Index image_stride;
  const float* column_weights;
  std::array<UprightView, kMostViewsAtOnce> views;
};

/// This job multiplies the transformed rows by the filter's spectrum, and by the gain of each view's shadow.
struct RampJob {
  RowChunk chunk;
  const float* spectrum;
  std::array<std::array<float, 2>, kMostViewsAtOnce> voxel_shadows;
};

void preload_filter_kernels();
void launch_correct(const Launcher& launcher, const CorrectJob& job, Index views);
void launch_prepare(const Launcher& launcher, const PrepareJob& job);
void launch_apply_ramp(const Launcher& launcher, const RampJob& job);
/// Copies the filtered rows to their places in `store`, which starts at the batch's first view.
void launch_store(const Launcher& launcher, const RowChunk& chunk, const FilteredViews& store);

}  // namespace recon::gpu
