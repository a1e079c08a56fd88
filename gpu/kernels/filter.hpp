#pragma once

#include "gpu/kernels/filtered_views.hpp"
#include "gpu/runtime/launch.hpp"
#include "recon/core/fft.hpp"
#include "recon/projections/pixel_formula.hpp"
#include "recon/projectors/checksums.hpp"
#include "recon/projectors/filtered/limits.hpp"
#include "recon/projectors/filtered/store_math.hpp"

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
  Range counted_views;           ///< These are counted from the batch's first view.
  ViewTally* tallies = nullptr;  ///< They start at the batch's first view.
  std::array<ViewFactors, kMostViewsAtOnce> factors{};
};

/// A longer row is filtered in global memory.
inline constexpr Index kLongestSharedRow = 10240;

/// This is one image for each view of a batch, with the same rows of each.
struct BatchImages {
  CorrectedRows first{};
  Index stride = 0;

  /// A neighbour before the batch has the index -1.
  [[nodiscard]] RECON_HOST_DEVICE CorrectedRows operator[](int view) const {
    return {first.values + view * stride, first.columns, first.first_row, first.detector_rows};
  }
};

/// This job resamples a helix's line integrals onto the upright detector.
struct ResampleJob {
  BatchImages corrected;
  FilteredViews upright{};
  std::array<UprightView, kMostViewsAtOnce> views{};
};

/// This job weights and filters a batch of views.
struct FilterJob {
  BatchImages images;  ///< A helix's are upright already, and any other's are the line integrals.
  const float* column_weights = nullptr;
  const float* spectrum = nullptr;
  fft::Tables<float> fft;
  FilteredViews store{};       ///< It starts at the batch's first view.
  int columns = 0;             ///< The upright detector has this many.
  int rows = 0;                ///< This counts the band's lines in all views.
  float* long_rows = nullptr;  ///< If rows are long, this has room for one for each block.
  std::array<UprightView, kMostViewsAtOnce> views{};

  const KappaLine* kappa_lines = nullptr;  ///< This and the rest are only for a helix.
  const float* per_radian = nullptr;
  Range with_neighbours;  ///< These views have images, counted from the batch's first.
};

/// This job makes the stored rows of a batch of views from their filtered lines.
struct StoreJob {
  BatchImages lines;
  LineMap map;
  FilteredViews store{};
  int columns = 0;
  std::array<Warp, kMostViewsAtOnce> warps{};
};

/// This job adds some rows of a batch of views to their checksums.
struct ChecksumJob {
  const void* values = nullptr;  ///< This is the first of those rows.
  bool are_floats = false;
  Index view_stride = 0;
  Index pitch = 0;
  Index columns = 0;
  Range rows;
  Range views;
  RowStage stage{};
  RowChecksum* checksums = nullptr;
};

void preload_filter_kernels();
void launch_correct(const Launcher& launcher, const CorrectJob& job, Index views);
void launch_resample(const Launcher& launcher, const ResampleJob& job, Index views);
void launch_store(const Launcher& launcher, const StoreJob& job, Index views);
void launch_filter(const Launcher& launcher, const FilterJob& job, Index blocks);
void launch_checksums(const Launcher& launcher, const ChecksumJob& job);

}  // namespace recon::gpu
