#include "recon/analytic/coverage.hpp"

#include <algorithm>
#include <numeric>

#include "recon/core/math.hpp"
#include "recon/core/vec3.hpp"

namespace recon {
namespace {

constexpr double kTurn = 2 * kPi;
constexpr double kUnusualSteps = 2.5;
/// Three views a turn are the fewest that count as a turn.
constexpr double kAlwaysOpening = radians(121);
/// Angles closer than this share of a step are repeats of one another.
constexpr double kRepeatTolerance = 0.05;
constexpr double kFeather = radians(30);

double wrapped(double angle) { return angle - kTurn * std::floor(angle / kTurn); }

/// A stop holds the views at one angle.
struct Stop {
  double angle;
  std::vector<std::size_t> views;
};

/// Returns the median gap, leaving out the widest. Gaps are weighted by length, so repeats do not count.
double typical_step(std::span<const double> sorted) {
  std::vector<double> gaps(sorted.size());
  std::adjacent_difference(sorted.begin(), sorted.end(), gaps.begin());
  gaps.front() += kTurn - sorted.back();
  std::ranges::sort(gaps);
  double remaining = (kTurn - gaps.back()) / 2;
  for (const double gap : gaps) {
    remaining -= gap;
    if (remaining <= 0) return std::clamp(gap, 1e-9, kAlwaysOpening);
  }
  return kAlwaysOpening;
}

std::vector<Stop> group_repeats(std::span<const double> angles, std::span<const std::size_t> order,
                                double tolerance) {
  std::vector<Stop> stops;
  for (const std::size_t view : order) {
    if (stops.empty() || angles[view] - stops.back().angle > tolerance) stops.push_back({angles[view], {}});
    stops.back().views.push_back(view);
  }
  if (stops.size() > 1 && stops.front().angle + kTurn - stops.back().angle <= tolerance) {
    std::ranges::copy(stops.back().views, std::back_inserter(stops.front().views));
    stops.pop_back();
  }
  return stops;
}

double overlap(Arc a, Arc b) {
  const double offset = wrapped(b.start - a.start);
  const auto common = [&](double start) {
    return std::max(0.0, std::min(a.length, start + b.length) - std::max(0.0, start));
  };
  return common(offset) + common(offset - kTurn);
}

}  // namespace

void report_short_arc(const std::string& problem, const char* outcome, bool allowed, Warnings& warnings) {
  if (!allowed) {
    throw InputError(
        "{}. Check the angles. If they are right, set reconstruction.allow_short_arc = true to accept a "
        "smeared volume, or better, reconstruction.method = \"tv\"",
        problem);
  }
  warnings.push_back(fmt::format(
      "{}. The volume will be {}. For a better one, set reconstruction.method = \"tv\"", problem, outcome));
}

void check_gaps(const Coverage& coverage, Warnings& warnings) {
  if (coverage.widest_bridge <= radians(2)) return;
  warnings.push_back(fmt::format(
      "the angles have a gap of {:.1f} degrees among steps of {:.3g}, which leaves streaks. Look for "
      "missing images, or set reconstruction.method = \"tv\"",
      degrees(coverage.widest_bridge), degrees(coverage.step)));
}

double Coverage::measured() const { return std::accumulate(share.begin(), share.end(), 0.0); }

double Coverage::lost(double slack) const {
  double total = 0;
  for (const Arc a : openings) {
    for (const Arc b : openings) total += overlap(a, {b.start + kPi - slack, b.length + 2 * slack});
  }
  return total / 2;  // Each direction was counted from both of its ends.
}

double Coverage::window(double angle) const {
  const double feather = std::max(kFeather, 3 * step);
  double value = 1;
  for (const Arc opening : openings) {
    const double past_start = wrapped(angle - opening.start);
    if (past_start <= opening.length) return 0;
    const double distance = std::min(past_start - opening.length, kTurn - past_start);
    if (distance < feather) value *= math::pow(math::sin(kPi / 2 * distance / feather), 2);
  }
  return value;
}

Coverage find_coverage(std::span<const double> angles, double bridge_limit) {
  std::vector<double> on_circle(angles.size());
  std::ranges::transform(angles, on_circle.begin(), wrapped);
  std::vector<std::size_t> order(angles.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t view) { return on_circle[view]; });
  std::vector<double> sorted = on_circle;
  std::ranges::sort(sorted);

  Coverage coverage;
  coverage.step = typical_step(sorted);
  coverage.share.resize(angles.size());
  const std::vector<Stop> stops = group_repeats(on_circle, order, kRepeatTolerance * coverage.step);
  const std::size_t count = stops.size();
  const double unusual = kUnusualSteps * coverage.step;
  const double opening_from = std::min(std::max(unusual, bridge_limit), kAlwaysOpening);

  const auto gap_after = [&](std::size_t n) {
    return count == 1 ? kTurn : wrapped(stops[(n + 1) % count].angle - stops[n % count].angle);
  };
  // A stop reaches half-way to its neighbour. Into an opening it reaches as far as on its other side.
  const auto reach = [&](double gap, double other_gap) {
    if (gap <= opening_from) return gap / 2;
    return (other_gap <= opening_from ? other_gap : std::min(coverage.step, opening_from / kUnusualSteps)) /
           2;
  };
  for (std::size_t n = 0; n < count; ++n) {
    const double before = gap_after(n + count - 1);
    const double after = gap_after(n);
    const double share = reach(before, after) + reach(after, before);
    for (const std::size_t view : stops[n].views) {
      coverage.share[view] = share / static_cast<double>(stops[n].views.size());
    }
    if (after > opening_from) {
      const double own = reach(after, before);
      coverage.openings.push_back({stops[n].angle + own, after - own - reach(after, gap_after(n + 1))});
    } else if (after > unusual) {
      coverage.widest_bridge = std::max(coverage.widest_bridge, after);
    }
  }
  return coverage;
}

}  // namespace recon
