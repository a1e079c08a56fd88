#include "recon/inspection/trial_fit.hpp"

#include <numeric>

#include "recon/calibration/smoothing.hpp"
#include "recon/cpu/matched_projector.hpp"
#include "recon/projections/raster.hpp"

namespace recon {
namespace {

/// The grid is half as wide again as the field of view, since the sample may be, and takes in every ray.
/// Voxels that were finer than the pixels could explain anything.
VolumeGrid trial_grid(const Acquisition& small) {
  constexpr Index kWidest = 48;
  const ScanDistances distances = mean_distances(small.geometry, small.orbit);
  const double shrink = distances.source_to_axis_mm / distances.source_to_detector_mm;
  const double column_mm = distances.pixel_mm[0] * shrink;
  const double radius_mm =
      std::min(1.5 * column_reach_px(small)[1] * column_mm, 0.7 * distances.source_to_axis_mm);
  const Index side = std::clamp<Index>(std::lround(2 * radius_mm / column_mm), 2, kWidest);
  const double voxel_mm = 2 * radius_mm / static_cast<double>(side);
  const double row_mm = distances.pixel_mm[1] * shrink;
  const double spread = radius_mm / distances.source_to_axis_mm;
  const auto [top, bottom] = row_heights_px(small);
  const double highest = top + spread * std::abs(top) + 1;
  const double lowest = bottom - spread * std::abs(bottom) - 1;
  const Index slices = std::min<Index>(std::lround(highest - lowest) + 1, 2 * kWidest);
  return {{side, side, slices},
          {voxel_mm, voxel_mm, (highest - lowest) * row_mm / static_cast<double>(slices - 1)},
          small.orbit.center + (highest + lowest) / 2 * row_mm * small.orbit.axis,
          volume_axes(small.orbit, 0)};
}

bool is_cut_off(const std::vector<float>& views, Index columns) {
  const std::vector<double> sums = column_sums(views, columns);
  return std::max(sums.front(), sums.back()) > 0.1 * std::ranges::max(sums);
}

std::vector<float> changes_of(std::vector<float> views, Index pixels) {
  std::vector<double> mean(pixels);
  const auto count = static_cast<double>(std::ssize(views)) / static_cast<double>(pixels);
  for (Index n = 0; n < std::ssize(views); ++n) mean[n % pixels] += views[n] / count;
  for (Index n = 0; n < std::ssize(views); ++n) views[n] -= static_cast<float>(mean[n % pixels]);
  return views;
}

/// Returns the squares that a detector's rows may have added: those of slight changes that fill a row, and
/// have nothing to do with the view before.
double squares_of_flicker(const std::vector<float>& changes, ImageSize size) {
  constexpr double kStrongestFlicker = 0.02;
  const auto columns = static_cast<double>(size.columns);
  std::vector<double> rows(std::ssize(changes) / size.columns);
  for (Index n = 0; n < std::ssize(changes); ++n) rows[n / size.columns] += changes[n] / columns;
  double squares = 0;
  for (Index n = size.rows; n < std::ssize(rows); ++n) squares += rows[n] * (rows[n] - rows[n - size.rows]);
  return std::min(columns * squares,
                  kStrongestFlicker * kStrongestFlicker * static_cast<double>(changes.size()));
}

/// Takes out of each view what a small shift of it would add.
class ShiftRemover {
 public:
  ShiftRemover() = default;
  ShiftRemover(const std::vector<float>& views, ImageSize size) : pixels_(size.pixels()) {
    for (const bool down : {false, true}) {
      const Index step = down ? size.columns : 1;
      std::vector<float> slopes(views.size());
      for (Index n = 0; n < std::ssize(views); ++n) {
        const Index place = down ? n % pixels_ / size.columns : n % size.columns;
        slopes[n] = views[place + 1 < (down ? size.rows : size.columns) ? n + step : n] -
                    views[place > 0 ? n - step : n];
      }
      slopes_.push_back(applied(std::move(slopes)));
    }
  }

  [[nodiscard]] std::vector<float> applied(std::vector<float> views) const {
    for (const std::vector<float>& all : slopes_) {
      for (Index first = 0; first < std::ssize(views); first += pixels_) {
        const std::span slopes(&all[first], pixels_);
        const double squares = sum_of_squares(slopes);
        const double along = std::inner_product(slopes.begin(), slopes.end(), &views[first], 0.0);
        const auto shift = static_cast<float>(squares > 0 ? along / squares : 0);
        for (Index n = 0; n < pixels_; ++n) views[first + n] -= shift * slopes[n];
      }
    }
    return views;
  }

 private:
  Index pixels_ = 0;
  std::vector<std::vector<float>> slopes_;  // In each view, the second is at right angles to the first.
};

}  // namespace

Unexplained fit_trial_volume(const Acquisition& small, SampleStays stays, const Context& context) {
  constexpr int kIterations = 32;
  const ImageSize size = small.geometry.size;
  std::vector<float> misfit;
  // Voxels cannot follow an edge that is sharper than they are.
  constexpr double kBlurPx = 0.7;
  for (Index view = 0; view < small.geometry.view_count(); ++view)
    std::ranges::copy(smoothed(read_floats(*small.projections, view, {0, size.rows}), size, kBlurPx),
                      back_inserter(misfit));
  const ShiftRemover unshifted = stays == SampleStays::still ? ShiftRemover() : ShiftRemover(misfit, size);
  const std::vector<float> changes = changes_of(misfit, size.pixels());
  const Unexplained given{sum_of_squares(unshifted.applied(changes)), sum_of_squares(misfit),
                          is_cut_off(misfit, size.columns),
                          squares_of_flicker(changes, size) > 0.5 * sum_of_squares(changes)};
  if (!(given.all > 0)) return {};
  misfit = unshifted.applied(std::move(misfit));

  // These are conjugate gradients, of which only the misfit is kept.
  const MatchedPlan plan(small.geometry, trial_grid(small));
  const auto projector = cpu::open_matched(plan, context.threads, fastest_simd_level());
  std::vector<float> gradient(MatchedPlan::floats_in(plan.volume_shape()));
  std::vector<float> direction = gradient;
  std::vector<float> shadow = misfit;
  double earlier = HUGE_VAL;
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    projector->apply({true,
                      {misfit.data(), MatchedPlan::packed_strides(plan.projections_shape())},
                      gradient.data(),
                      {},
                      context.stop});
    const double slope = sum_of_squares(gradient);
    if (!(slope > 0)) break;
    const auto memory = static_cast<float>(slope / std::exchange(earlier, slope));
    for (std::size_t n = 0; n < direction.size(); ++n) direction[n] = gradient[n] + memory * direction[n];
    projector->apply({false,
                      {direction.data(), MatchedPlan::packed_strides(plan.volume_shape())},
                      shadow.data(),
                      {},
                      context.stop});
    shadow = unshifted.applied(std::move(shadow));
    const auto step = static_cast<float>(slope / sum_of_squares(shadow));
    for (std::size_t n = 0; n < misfit.size(); ++n) misfit[n] -= step * shadow[n];
  }
  const double changes_left = sum_of_squares(unshifted.applied(changes_of(misfit, size.pixels())));
  return {given.changes > 0 ? changes_left / given.changes : 1, sum_of_squares(misfit) / given.all,
          given.cut_off, given.flickers};
}

}  // namespace recon
