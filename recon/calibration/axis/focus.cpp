#include "recon/calibration/axis/focus.hpp"

#include <map>

#include "recon/calibration/axis/trial_slices.hpp"
#include "recon/calibration/minimum.hpp"
#include "recon/calibration/sharpness.hpp"
#include "recon/core/math.hpp"
#include "recon/geometry/axis_change.hpp"

namespace recon {
namespace {

constexpr double kStep = 0.5;
constexpr Index kLeastSide = 12;
/// A peak must rise this much above the trials four steps to each side.
constexpr double kLeastRise = 1.005;

/// `at` gives the sharpness so many steps from the geometry's axis. The peak must lie within `most` of them.
std::optional<Offset> clear_focus(const std::function<double(Index)>& at, Index most, double height_px) {
  Index best = 0;
  for (Index steps = -most; steps <= most; steps += 2) best = at(steps) > at(best) ? steps : best;
  best = std::ranges::max({best, best - 1, best + 1}, {}, at);
  if (std::abs(best) >= most || !(at(best) > kLeastRise * std::max(at(best - 4), at(best + 4))))
    return std::nullopt;

  // Parabolas of two widths agree if the peak is clean.
  const double narrow = parabola_peak(at(best - 1), at(best), at(best + 1));
  const double wide = 2 * parabola_peak(at(best - 2), at(best), at(best + 2));
  constexpr double kSharedDeviation = 0.08;
  return Offset{kStep * (static_cast<double>(best) + narrow),
                math::hypot(kStep * (narrow - wide), kSharedDeviation), height_px};
}

}  // namespace

Index focus_side(const ReducedScan& reduced) {
  return std::lround(2 * (0.98 * column_reach_px(reduced.scan)[0] - 1));
}

std::vector<std::array<double, 3>> slice_sharpness(const ReducedScan& reduced, std::span<const Band> bands,
                                                   Index side, double nudge, const Context& context) {
  std::vector<std::array<double, 3>> found(bands.size());
  if (side < kLeastSide) return found;
  const TrialSlices slices(reduced.scan, side);
  for_small_trials(std::ssize(bands), context, [&](Index n, const Context& own) {
    throw_if_stopped(own.stop);
    std::ranges::transform(
        slices.at(bands[n].height_px, nudge), found[n].begin(),
        [&](const std::vector<float>& slice) { return sharpness(slice, {side, side}, disc_runs(side)); });
  });
  return found;
}

std::vector<Offset> find_focus(const ReducedScan& reduced, std::span<const Band> bands, double window,
                               const Context& context) {
  const Index side = focus_side(reduced);
  // Each trial gives three neighbouring steps in all bands, and is listed under the middle one.
  std::map<Index, std::vector<std::array<double, 3>>> known;
  std::vector<Offset> offsets;
  for (std::size_t band = 0; band < bands.size(); ++band) {
    const auto at = [&](Index steps) {
      const Index middle = 3 * std::lround(static_cast<double>(steps) / 3);
      if (!known.contains(middle)) {
        ReducedScan trial = reduced;
        change_axis(trial.scan.geometry, trial.scan.orbit, {.columns = kStep * static_cast<double>(middle)});
        known[middle] = slice_sharpness(trial, bands, side, kStep, context);
      }
      return known[middle][band][steps - middle + 1];
    };
    if (const auto offset = clear_focus(at, std::lround(window / kStep), bands[band].height_px))
      offsets.push_back(*offset);
  }
  return offsets;
}

}  // namespace recon
