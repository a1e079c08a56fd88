#include "recon/calibration/axis/opposite_rays.hpp"

#include "recon/analytic/coverage.hpp"
#include "recon/calibration/minimum.hpp"
#include "recon/calibration/smoothing.hpp"
#include "recon/core/math.hpp"
#include "recon/core/threads.hpp"
#include "recon/projectors/filtered/row_math.hpp"

namespace recon {
namespace {

constexpr Index kSearchColumns = 384;
constexpr double kSearchSigma = 1.5;
constexpr double kFineSigma = 1.2;
/// Smoothing spoils this many sigmas of columns at each edge.
constexpr double kEdgeSigmas = 2;
constexpr Index kLeastReach = 3;
constexpr double kLeastCorrelation = 0.2;
constexpr int kGroups = 8;
constexpr double kMostLeftByWander = 0.85;
/// A sample has moved if the offset wanders by more columns than this in either direction of rotation.
constexpr double kLeastMotion = 0.3;

/// Orders the views by their angles round the circle.
class Circle {
 public:
  explicit Circle(std::span<const double> angles) : step_(find_coverage(angles, 0).step) {
    for (Index view = 0; view < std::ssize(angles); ++view) places_.emplace_back(wrapped(angles[view]), view);
    std::ranges::sort(places_);
  }

  struct Neighbours {
    Index before;
    Index after;
    double past;  // The angle lies this far past the view `before`.
    double gap;
  };

  [[nodiscard]] Neighbours around(double angle) const {
    const auto next = std::ranges::upper_bound(places_, wrapped(angle), {}, &Place::first);
    const Place before = next == places_.begin() ? places_.back() : next[-1];
    const Place after = next == places_.end() ? places_.front() : *next;
    const double gap = wrapped(after.first - before.first);
    return {before.second, after.second, wrapped(angle - before.first), gap > 0 ? gap : 2 * kPi};
  }

  [[nodiscard]] bool bridges(const Neighbours& pair) const {
    return pair.gap < std::min(2.5 * step_, kPi / 4);
  }

  /// Returns the pair's nearer view in the place of both, if it lies within a few steps.
  [[nodiscard]] std::optional<Neighbours> nearest(const Neighbours& pair) const {
    if (std::min(pair.past, pair.gap - pair.past) > std::min(3 * step_, kPi / 16)) return std::nullopt;
    const Index view = 2 * pair.past < pair.gap ? pair.before : pair.after;
    return Neighbours{view, view, 0, step_};
  }

 private:
  using Place = std::pair<double, Index>;
  static double wrapped(double angle) { return angle - 2 * kPi * std::floor(angle / (2 * kPi)); }

  double step_;
  std::vector<Place> places_;
};

/// These are weighted sums over pairs of values.
struct Sums {
  double weight = 0;
  double both = 0;
  double squares = 0;
  double products = 0;

  void add(double share, double a, double b) {
    weight += share;
    both += share * (a + b);
    squares += share * (a * a + b * b);
    products += share * a * b;
  }
  Sums operator+(const Sums& other) const {
    return {weight + other.weight, both + other.both, squares + other.squares, products + other.products};
  }
  /// Returns 1 only if the values are equal. `about_mean` takes their common mean away first.
  [[nodiscard]] double correlation(bool about_mean = false) const {
    const double mean_part = about_mean && weight > 0 ? both * both / (2 * weight) : 0;
    return squares - mean_part > 1e-12 * weight ? (2 * products - mean_part) / (squares - mean_part) : 0;
  }
};

struct Match {
  std::array<Sums, kGroups> slopes;  // Drift and shading do not affect these.
  Sums levels;

  /// Adds up all groups, except `left_out` if it is given.
  [[nodiscard]] Sums slope_sums(int left_out = -1) const {
    Sums sums;
    for (int group = 0; group < kGroups; ++group) {
      if (group != left_out) sums = sums + slopes[group];
    }
    return sums;
  }
};

/// Compares each ray to the right of a trial axis with its opposite to the left.
class Matcher {
 public:
  /// `rough` also takes rays whose opposites lie just past the end of the scan.
  Matcher(const Sinogram& sinogram, bool reversed, double sigma, bool rough = false)
      : sinogram_(&sinogram),
        values_(smoothed_rows(sinogram.values, sinogram.columns, sigma)),
        left_(sinogram.left + kEdgeSigmas * sigma),
        right_(sinogram.right - kEdgeSigmas * sigma) {
    const Circle circle(sinogram.angles);
    const double half_width = (sinogram.right - sinogram.left) / 2;
    std::vector<std::uint8_t> used(sinogram.angles.size());
    std::vector<double> fan_angles;
    for (int k = 0; k <= half_width; ++k)
      fan_angles.push_back(math::atan(k * sinogram.inverse_focal) * (reversed ? -1 : 1));
    for (Index view = 0; view < std::ssize(sinogram.angles); ++view) {
      std::vector<Pair> pairs;
      for (int k = 1; k <= half_width; ++k) {
        auto opposite = circle.around(sinogram.angles[view] + kPi - 2 * fan_angles[k]);
        if (!circle.bridges(opposite)) {
          const auto stand_in = rough ? circle.nearest(opposite) : std::nullopt;
          if (!stand_in) continue;
          opposite = *stand_in;
        }
        // Far from any view, the sample has moved too much for interpolation.
        const double share = opposite.past / opposite.gap;
        const double moved = share * (1 - share) * opposite.gap * half_width / sigma;
        pairs.push_back({k, static_cast<int>(opposite.before), static_cast<int>(opposite.after),
                         static_cast<float>(share), static_cast<float>(1 / (1 + moved * moved))});
      }
      for (const Pair& pair : pairs) used[view] = used[pair.before] = used[pair.after] = 1;
      if (!pairs.empty()) views_.emplace_back(view, std::move(pairs));
    }
    for (Index view = 0; view < std::ssize(used); ++view) {
      if (used[view] != 0) used_views_.push_back(view);
    }
  }

  [[nodiscard]] Index paired_views() const { return std::ssize(views_); }

  /// Returns how many columns on each side of a trial axis can be compared.
  [[nodiscard]] Index reach(double offset) const {
    return std::lround(std::floor(std::min(offset - left_, right_ - offset)));
  }

  [[nodiscard]] Match at(double offset, Index reach) const {
    const Index width = 2 * reach + 3;
    const std::vector<float> lines = centred(offset, reach + 1);
    Match match;
    for (std::size_t n = 0; n < views_.size(); ++n) {
      Sums slopes;
      for (const Pair& pair : views_[n].second) {
        if (pair.k > reach) break;
        const float* own = &lines[views_[n].first * width + reach + 1 + pair.k];
        const float* before = &lines[pair.before * width + reach + 1 - pair.k];
        const float* after = &lines[pair.after * width + reach + 1 - pair.k];
        const auto opposite = [&](int side) {
          return before[side] + pair.share * (after[side] - before[side]);
        };
        slopes.add(pair.weight, own[1] - own[-1], opposite(-1) - opposite(1));
        match.levels.add(pair.weight, own[0], opposite(0));
      }
      Sums& group = match.slopes[n * kGroups / views_.size()];
      group = group + slopes;
    }
    return match;
  }

 private:
  struct Pair {
    int k;  // The ray lies this many columns from the axis.
    int before;
    int after;
    float share;
    float weight;
  };

  /// Resamples each view that is used at whole columns from the trial axis.
  [[nodiscard]] std::vector<float> centred(double offset, Index reach) const {
    const Index columns = sinogram_->columns;
    const Index width = 2 * reach + 1;
    std::vector<float> lines(sinogram_->axis.size() * width);
    for (const Index view : used_views_) {
      const double axis = sinogram_->axis[view] + offset;
      const auto taps = spline_weights(static_cast<float>(axis - std::floor(axis)));
      for (int tap = 0; tap < kResampleTaps; ++tap) {
        const Index first = std::lround(std::floor(axis)) - reach - (kResampleRows - 1) + tap;
        const Range inside = intersection({0, width}, {-first, columns - first});
        const float* from = &values_[view * columns];
        float* to = &lines[view * width];
        for (Index n = 0; n < inside.begin; ++n) to[n] += taps[tap] * from[0];
        for (Index n = inside.begin; n < inside.end; ++n) to[n] += taps[tap] * from[first + n];
        for (Index n = inside.end; n < width; ++n) to[n] += taps[tap] * from[columns - 1];
      }
    }
    return lines;
  }

  const Sinogram* sinogram_;
  std::vector<float> values_;
  double left_;
  double right_;
  std::vector<std::pair<Index, std::vector<Pair>>> views_;
  std::vector<Index> used_views_;  // In a short scan, only those near its ends have a part in any pair.
};

/// Matches at `count` offsets, `step` apart, over a reach that may depend on the offset.
std::vector<Match> matches_from(const Matcher& matcher, double first, double step, Index count,
                                std::optional<Index> reach, const Context& context) {
  std::vector<Match> matches(std::max<Index>(count, 0));
  Threads(context.threads).for_each(std::ssize(matches), [&](Index n) {
    throw_if_stopped(context.stop);
    const double offset = first + step * static_cast<double>(n);
    matches[n] = matcher.at(offset, reach.value_or(matcher.reach(offset)));
  });
  return matches;
}

using GroupErrors = std::array<double, kGroups>;  // These are logs.

double log_error(double correlation) { return math::log(1 + 1e-4 - correlation); }

/// This says how well the groups fit if each may choose its own offset, as a sample that has moved needs.
struct Wander {
  /// This is the deviation of those offsets. Noise scatters them too, so it is 0 unless they fit clearly
  /// better.
  double columns = 0;
  GroupErrors errors{};

  Wander() = default;
  /// The trials lie `step` columns apart, and `best` suits the groups together.
  Wander(std::span<const Match> trials, Index best, double step) {
    double weights = 0;
    double places = 0;
    double squares = 0;
    double left_apart = 0;
    double left_together = 0;
    for (int group = 0; group < kGroups; ++group) {
      const auto fit = [&](const Match& match) { return match.slopes[group].correlation(); };
      const auto top = std::ranges::max_element(trials, {}, fit);
      const bool at_end = top == trials.begin() || top + 1 == trials.end();
      const double place = static_cast<double>(top - trials.begin() - best) +
                           (at_end ? 0 : parabola_peak(fit(top[-1]), fit(*top), fit(top[1])));
      const double weight = trials[best].slopes[group].squares;
      weights += weight;
      places += weight * place;
      squares += weight * place * place;
      left_apart += weight * (1 - fit(*top));
      left_together += weight * (1 - fit(trials[best]));
      errors[group] = log_error(fit(*top));
    }
    if (left_apart < kMostLeftByWander * left_together)
      columns = step * std::sqrt(std::max(squares / weights - math::pow(places / weights, 2), 0.0));
  }
};

struct Peak {
  std::optional<Offset> offset;
  GroupErrors errors{};  // They are taken at the best offset even if it is unclear.
  Wander wander;

  Peak(const Match& best, std::optional<Offset> found, const Wander& apart = {})
      : offset(found), wander(apart) {
    for (int group = 0; group < kGroups; ++group) errors[group] = log_error(best.slopes[group].correlation());
  }
};

Peak find_peak(const Sinogram& sinogram, bool reversed, double start, double window, const Context& context) {
  // Few of a large detector's edges are a pixel sharp, but all of its noise is.
  const double sigma = kFineSigma * std::max(static_cast<double>(sinogram.columns) / 1000, 1.0);
  const Matcher matcher(sinogram, reversed, sigma);
  if (matcher.paired_views() < kGroups) return {{}, {}};
  const double step = sigma / 2;
  const Index steps = std::lround(std::ceil(window / step));
  const double first = start - step * static_cast<double>(steps);
  const Index reach = std::max(std::min(matcher.reach(first), matcher.reach(2 * start - first)), kLeastReach);
  const auto correlation = [](const Match& match) { return match.slope_sums().correlation(); };
  const std::vector<Match> wide = matches_from(matcher, first, step, 2 * steps + 1, reach, context);
  const auto top = std::ranges::max_element(wide, {}, correlation);
  const Wander wander(wide, top - wide.begin(), step);
  if (top == wide.begin() || top + 1 == wide.end() || correlation(*top) < kLeastCorrelation)
    return {*top, {}, wander};
  const double rough =
      first + step * (static_cast<double>(top - wide.begin()) +
                      parabola_peak(correlation(top[-1]), correlation(*top), correlation(top[1])));

  const std::vector<Match> near =
      matches_from(matcher, rough - step, step, 3, std::max(matcher.reach(rough) - 1, kLeastReach), context);
  const auto peak = [&](int left_out) {
    const auto at = [&](int n) { return near[n].slope_sums(left_out).correlation(); };
    return rough + step * parabola_peak(at(0), at(1), at(2));
  };
  // Leaving out groups cannot reveal an error that all views share, such as that of the pixel grid.
  constexpr double kSharedDeviation = 0.015;
  double variance = math::pow(kSharedDeviation * sigma, 2);
  for (int group = 0; group < kGroups; ++group)
    variance += math::pow(peak(group) - peak(-1), 2) * (kGroups - 1) / kGroups;
  return {near[1], Offset{peak(-1), std::sqrt(variance)}, wander};
}

}  // namespace

std::vector<Index> views_with_opposites(const Acquisition& scan) {
  const ScanDistances distances = mean_distances(scan.geometry, scan.orbit);
  const double fan = 2 * math::atan(static_cast<double>(scan.geometry.size.columns) * distances.pixel_mm[0] /
                                    (2 * distances.source_to_detector_mm));
  const std::vector<double> angles = source_angles(scan.geometry, scan.orbit);
  const Circle circle(angles);
  std::vector<Index> views;
  for (Index view = 0; view < std::ssize(angles); ++view) {
    const auto opposite = circle.around(angles[view] + kPi);
    if (circle.bridges(opposite) || std::min(opposite.past, opposite.gap - opposite.past) < fan)
      views.push_back(view);
  }
  return views;
}

RoughMatch search_opposites(const Sinogram& sinogram, bool reversed, const Context& context) {
  const Index factor = ceil_div(sinogram.columns, kSearchColumns + 2);
  const Sinogram coarse = factor > 1 ? sinogram.binned(factor) : sinogram;
  const Matcher matcher(coarse, reversed, kSearchSigma, true);
  const double margin = kEdgeSigmas * kSearchSigma + kLeastReach;
  const double first = coarse.left + margin;
  const std::vector<Match> matches =
      matches_from(matcher, first, 1, std::lround(coarse.right - margin - first), std::nullopt, context);
  double most_detail = 0;
  for (const Match& match : matches) most_detail = std::max(most_detail, match.slope_sums().squares);

  // A tube's wall near an edge mirrors itself, but has air on one side only, and little of the detail.
  RoughMatch best;
  for (std::size_t n = 0; n < matches.size() && most_detail > 0; ++n) {
    const Sums slopes = matches[n].slope_sums();
    const double score = slopes.correlation() *
                         math::pow(std::max(matches[n].levels.correlation(true), 0.0), 2) *
                         math::pow(slopes.squares / most_detail, 0.1);
    if (score > best.score) best = {(first + static_cast<double>(n)) * static_cast<double>(factor), score};
  }
  return best;
}

FineMatch match_both_ways(const Sinogram& sinogram, double start, double window, const Context& context) {
  const Peak given = find_peak(sinogram, false, start, window, context);
  const Peak other = find_peak(sinogram, true, start, window, context);
  std::vector<double> gains(kGroups);
  // The wrong direction may happen to make up for some of a sample's motion.
  const bool moved = std::min(given.wander.columns, other.wander.columns) > kLeastMotion;
  std::ranges::transform(moved ? other.wander.errors : other.errors,
                         moved ? given.wander.errors : given.errors, gains.begin(), std::minus{});
  const Direction direction = direction_from(gains);
  const bool backed = direction == Direction::confirmed ? given.offset.has_value() : other.offset.has_value();
  return {given.offset, other.offset, backed ? direction : Direction::undecided, std::move(gains),
          (direction == Direction::reversed ? other : given).wander.columns};
}

OppositeFit best_opposites(const Sinogram& sinogram, bool reversed, double offset, Index window) {
  const Matcher matcher(sinogram, reversed, kSearchSigma, true);
  // Near an edge of the detector so few rays are compared that they may agree by chance.
  const Index least_reach = std::max(kLeastReach, sinogram.columns / 12);
  const auto at = [&](double trial) {
    const Index reach = matcher.reach(trial);
    return reach < least_reach ? 0 : matcher.at(trial, reach).slope_sums().correlation();
  };
  std::vector<double> trials;
  for (Index n = -window; n <= window; ++n) trials.push_back(at(offset + static_cast<double>(n)));
  const auto top = std::ranges::max_element(trials);
  double best = *top;
  if (top != trials.begin() && top + 1 != trials.end()) {
    const auto place = static_cast<double>(top - trials.begin() - window);
    best = std::max(best, at(offset + place + parabola_peak(top[-1], *top, top[1])));
  }
  return {best, matcher.paired_views()};
}

std::array<double, 3> opposite_mismatch(const Sinogram& sinogram, bool reversed, double reach, double step) {
  const Index columns = std::max(std::lround(reach - kEdgeSigmas * kFineSigma), kLeastReach);
  const Matcher matcher(sinogram, reversed, kFineSigma);
  const auto at = [&](double offset) { return 1 - matcher.at(offset, columns).slope_sums().correlation(); };
  return {at(-step), at(0), at(step)};
}

}  // namespace recon
