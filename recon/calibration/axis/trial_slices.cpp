#include "recon/calibration/axis/trial_slices.hpp"

#include "recon/calibration/sharpness.hpp"
#include "recon/cpu/row_filter.hpp"

namespace recon {
namespace {

/// This holds a value for each nudge. The fourth is spare, so that they fill a vector register.
using Nudged = float __attribute__((vector_size(4 * sizeof(float))));

/// The measure of sharpness looks so many voxels beyond the slice's disc.
constexpr Index kBeyondDisc = 5;

std::vector<VoxelRun> runs_round_disc(Index side) {
  const std::vector<VoxelRun> wider = disc_runs(side + 2 * kBeyondDisc);
  std::vector<VoxelRun> runs(side);
  for (Index j = 0; j < side; ++j) {
    const auto begin =
        static_cast<std::int32_t>(std::max<Index>(wider[j + kBeyondDisc].begin - kBeyondDisc, 0));
    runs[j] = {begin, static_cast<std::int32_t>(side) - begin};
  }
  return runs;
}

/// Resamples a filtered row for each nudge.
void nudge_row(std::span<const float> row, float nudge, std::span<Nudged> out) {
  const auto before = spline_weights(1 - nudge);
  const auto after = spline_weights(nudge);
  std::array<Nudged, kResampleTaps + 1> taps{};
  for (int n = 0; n < kResampleTaps; ++n) {
    taps[n][0] = before[n];
    taps[n + 1][2] = after[n];
  }
  taps[kResampleRows][1] = 1;
  const Index last = std::ssize(row) - 1;
  for (Index u = 0; u <= last; ++u) {
    const bool within = u >= kResampleRows && u + kResampleRows <= last;
    Nudged sum{};
    for (Index n = 0; n <= kResampleTaps; ++n) {
      const Index from = u + n - kResampleRows;
      sum += taps[n] * row[within ? from : std::clamp<Index>(from, 0, last)];
    }
    out[u] = sum;
  }
}

/// This says where the voxels of a level slice appear on an upright detector. Each array holds a value at the
/// first voxel, and its steps along x and y.
struct SliceInView {
  std::array<float, 3> across{};  // Over the depth, this gives columns from the principal point.
  std::array<float, 3> depth{};
  float up = 0;
  Range rows;  // The disc within the slice appears on these.

  SliceInView(const Camera& camera, const VolumeGrid& slice, Index detector_rows) {
    const Vec3 first = slice.position(0, 0, 0) - camera.source;
    const auto terms = [&](Vec3 direction) {
      return as_floats(dot(first, direction), dot(slice.step(0), direction), dot(slice.step(1), direction));
    };
    across = terms(camera.focal.u / camera.radius_mm * camera.across);
    depth = terms(1 / camera.radius_mm * camera.beam);
    up = static_cast<float>(camera.focal.v / camera.radius_mm * dot(first, camera.up));
    Bounds seen;
    for (const double side : {-1, 1})
      seen.include(camera
                       .project(slice.center_mm +
                                side * (slice.middle(0) + kBeyondDisc + 1) * slice.voxel_mm[0] * camera.beam)
                       .v);
    const Index low = std::clamp<Index>(std::lround(std::floor(seen.low)), 0, detector_rows - 2);
    rows = {low, std::clamp<Index>(std::lround(std::floor(seen.high)), low, detector_rows - 2) + 2};
  }
};

/// Adds one view's filtered rows to the voxels of `runs`.
void back_project_nudged(const SliceInView& view, Camera::Point principal, std::span<const Nudged> filtered,
                         std::span<const VoxelRun> runs, std::span<Nudged> voxels) {
  const auto side = static_cast<int>(runs.size());
  const auto columns = static_cast<int>(std::ssize(filtered) / view.rows.size());
  const auto [first_u, first_v] = as_floats(principal.u, principal.v - static_cast<double>(view.rows.begin));
  const auto [last_u, last_v] = as_floats(columns - 1.001, static_cast<double>(view.rows.size()) - 1.001);
  struct Hit {
    int pixel;
    float across;
    float up;
    float weight;
  };
  std::vector<Hit> hits(side);
  for (int j = 0; j < side; ++j) {
    const float line_across = view.across[0] + static_cast<float>(j) * view.across[2];
    const float line_depth = view.depth[0] + static_cast<float>(j) * view.depth[2];
    const auto [begin, end] = runs[j];
    // This loop stands alone so that the compiler can vectorise it.
    for (int i = begin; i < end; ++i) {
      const float nearness = 1 / (line_depth + static_cast<float>(i) * view.depth[1]);
      const float u = std::min(
          std::max(first_u + (line_across + static_cast<float>(i) * view.across[1]) * nearness, 0.0F),
          last_u);
      const float v = std::min(std::max(first_v + view.up * nearness, 0.0F), last_v);
      const auto column = static_cast<int>(u);
      const auto row = static_cast<int>(v);
      hits[i] = {row * columns + column, u - static_cast<float>(column), v - static_cast<float>(row),
                 nearness * nearness};
    }
    Nudged* line = &voxels[Index{j} * side];
    for (int i = begin; i < end; ++i) {
      const Hit hit = hits[i];
      const Nudged* low = &filtered[hit.pixel];
      const Nudged* high = low + columns;
      const Nudged left = low[0] + hit.up * (high[0] - low[0]);
      const Nudged right = low[1] + hit.up * (high[1] - low[1]);
      line[i] += hit.weight * (left + hit.across * (right - left));
    }
  }
}

}  // namespace

TrialSlices::TrialSlices(const Acquisition& scan, Index side)
    : scan_(&scan),
      fdk_(set_up_fdk(scan.geometry, scan.orbit, {{{side, side, 1}}, {}, {}, false}, {Filter::hann, true})),
      column_weights_(scan.geometry.view_count() * fdk_.upright.size().columns) {
  const Index columns = fdk_.upright.size().columns;
  for (Index view = 0; view < scan.geometry.view_count(); ++view)
    fdk_.column_weights(view, std::span(column_weights_).subspan(view * columns, columns));
}

std::array<std::vector<float>, 3> TrialSlices::at(double height_px, double nudge) const {
  const ScanDistances distances = mean_distances(scan_->geometry, scan_->orbit);
  const double row_mm = distances.pixel_mm[1] * distances.source_to_axis_mm / distances.source_to_detector_mm;
  VolumeGrid slice = fdk_.grid;
  slice.center_mm = scan_->orbit.center + height_px * row_mm * scan_->orbit.axis;
  const std::vector<VoxelRun> runs = runs_round_disc(slice.size[0]);
  const UprightDetector& upright = fdk_.upright;
  const Index columns = upright.size().columns;
  const ImageSize real = scan_->geometry.size;

  cpu::RowFilter filter(fdk_, fastest_simd_level());
  std::vector<float> image(real.pixels());
  const CorrectedRows rows{image.data(), static_cast<int>(real.columns), 0, static_cast<int>(real.rows)};
  std::vector<Nudged> filtered;
  std::vector<Nudged> voxels(slice.voxels());
  for (Index n = 0; n < scan_->geometry.view_count(); ++n) {
    const Camera& camera = upright.cameras()[n];
    const SliceInView view(camera, slice, upright.size().rows);
    scan_->projections->read(n, {0, real.rows}, std::as_writable_bytes(std::span(image)));
    filtered.resize(view.rows.size() * columns);
    for (Index first = view.rows.begin; first < view.rows.end; first += cpu::RowFilter::kRows) {
      const Range some = view.rows.piece(first, cpu::RowFilter::kRows);
      filter.filter_rows(n, some, rows, &column_weights_[n * columns]);
      for (Index row = some.begin; row < some.end; ++row) {
        nudge_row(filter.line(row - first), static_cast<float>(nudge),
                  std::span(filtered).subspan((row - view.rows.begin) * columns, columns));
      }
    }
    back_project_nudged(view, camera.principal, filtered, runs, voxels);
  }
  std::array<std::vector<float>, 3> slices;
  for (int n = 0; n < 3; ++n) {
    slices[n].resize(voxels.size());
    std::ranges::transform(voxels, slices[n].begin(), [n](Nudged values) { return values[n]; });
  }
  return slices;
}

}  // namespace recon
