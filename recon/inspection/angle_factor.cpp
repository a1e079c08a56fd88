#include "recon/inspection/angle_factor.hpp"

#include "recon/calibration/axis/opposite_rays.hpp"
#include "recon/core/threads.hpp"

namespace recon {
namespace {

/// The factors run from about 0.3 to 3.3, each 1.5% above the last.
constexpr Index kFactorsEachWay = 80;
constexpr double kFactorRatio = 1.015;
constexpr Index kComparedViews = 120;

/// Gives a few of the views, with the angles counted on from the first without a wrap.
Sinogram thinned(const Sinogram& all) {
  Sinogram few = all;
  few.values.clear();
  few.angles.clear();
  few.axis.clear();
  const Index stride = ceil_div(std::ssize(all.angles), kComparedViews);
  double angle = 0;
  for (Index view = 0; view < std::ssize(all.angles); ++view) {
    if (view > 0) angle += std::remainder(all.angles[view] - all.angles[view - 1], 2 * kPi);
    if (view % stride != 0) continue;
    few.angles.push_back(angle);
    few.axis.push_back(all.axis[view]);
    std::copy_n(&all.values[view * all.columns], all.columns, back_inserter(few.values));
  }
  return few;
}

/// Tries both directions, and any axis within `window` columns of `offset`.
OppositeFit fit_with(Sinogram changes, double factor, double offset, Index window) {
  for (double& angle : changes.angles) angle *= factor;
  return std::ranges::max(
      {best_opposites(changes, false, offset, window), best_opposites(changes, true, offset, window)}, {},
      &OppositeFit::correlation);
}

/// Each column varies as much as its mirror image does, whatever the angles are.
double mirror_offset(const Sinogram& changes) {
  std::vector<double> spread(changes.columns);
  for (std::size_t n = 0; n < changes.values.size(); ++n)
    spread[n % spread.size()] += std::abs(changes.values[n]);
  double moment = 0;
  double sum = 0;
  for (Index column = 0; column < changes.columns; ++column) {
    moment += spread[column] * (static_cast<double>(column) - changes.axis.front());
    sum += spread[column];
  }
  return moment / sum;
}

}  // namespace

bool changes_smoothly(const Sinogram& changes) {
  double products = 0;
  double squares = 0;
  for (std::size_t n = changes.columns + 2; n < changes.values.size(); ++n) {
    if (n % changes.columns < 2) continue;
    const double slope = changes.values[n] - changes.values[n - 2];
    products += slope * (changes.values[n - changes.columns] - changes.values[n - changes.columns - 2]);
    squares += slope * slope;
  }
  return products > 0.6 * squares && squares > 1e-8 * static_cast<double>(changes.values.size());
}

std::optional<double> find_angle_factor(const Sinogram& changes, const Context& context) {
  const Sinogram few = thinned(changes);
  const OppositeFit stated = fit_with(few, 1, 0, few.columns / 2);
  if (stated.views == 0 || stated.correlation > 0.95) return std::nullopt;

  const double centre = mirror_offset(few);
  const auto factor_at = [](Index n) {
    return std::pow(kFactorRatio, static_cast<double>(n - kFactorsEachWay));
  };
  std::vector<OppositeFit> fits(2 * kFactorsEachWay + 1);
  Threads(context.threads).for_each(std::ssize(fits), [&](Index n) {
    throw_if_stopped(context.stop);
    fits[n] = fit_with(few, factor_at(n), centre, 2);
    // A few pairs of views may agree by chance.
    if (8 * fits[n].views < std::ssize(few.angles)) fits[n].correlation = 0;
  });
  const auto top = std::ranges::max_element(fits, {}, &OppositeFit::correlation);
  double factor = factor_at(top - fits.begin());
  OppositeFit best = *top;
  for (double step = (kFactorRatio - 1) / 2; step > 2e-4; step /= 2) {
    for (const double trial : {factor * (1 - step), factor * (1 + step)}) {
      const OppositeFit fit = fit_with(few, trial, centre, few.columns / 8);
      if (fit.correlation > best.correlation) std::tie(best, factor) = std::pair(fit, trial);
    }
  }
  const bool clear = best.correlation > 0.85 && 1 - stated.correlation > 5 * (1 - best.correlation);
  return clear && std::abs(factor - 1) > 0.01 ? std::optional(factor) : std::nullopt;
}

}  // namespace recon
