// A defect differs from the pixels beside it in every view, and the difference begins within one pixel. A
// part on the axis also keeps its place in every view. But it lets some beam through, has a half-shadow, and
// varies as the rest of the sample passes behind it. Only what no sample can cast counts here.

#include "recon/inspection/defects.hpp"

#include "recon/core/math.hpp"
#include "recon/core/quantile.hpp"

namespace recon {
namespace {

constexpr Index kLeastViewsForDefects = 6;
/// A run this short counts by itself. A longer one must be part of a line or of a patch.
constexpr Index kNarrowRun = 3;
constexpr Index kWidestRun = 64;
/// A pixel is dead below these shares of a well-lit pixel's flat, and of its neighbours' signal.
constexpr float kNoGain = 0.02F;
constexpr float kNoSignal = 0.08F;
/// Nothing but a defect is this much brighter than the air.
constexpr float kHot = 1.1F;
/// Below so many counts, a pixel that reads nothing may be starved.
constexpr float kLeastCounts = 30;

enum Mark : std::uint8_t { kDefect = 1, kCandidateInRow = 2, kCandidateInColumn = 4 };

/// A line is one row or one column of the image.
struct Line {
  Index first;
  Index step;
  Index length;

  [[nodiscard]] Index operator[](Index place) const { return first + place * step; }
};

/// These are the two pixels next to one end of a run.
struct Side {
  Index near;
  Index far;
};

/// Returns the columns in which the axis may lie. The sample's envelope is nearly mirrored by it.
Range columns_round_the_axis(const Extremes& pixels) {
  constexpr Index kMedianReach = 5;
  const auto [columns, rows] = pixels.most.size;
  std::vector<float> profile(columns);
  for (const Index row : spread_indices(rows, 32)) {
    for (Index column = 0; column < columns; ++column) {
      const float gain = pixels.open_beam.empty() ? 1 : pixels.open_beam(column, row);
      if (gain > 0) profile[column] += (pixels.least(column, row) + pixels.most(column, row)) / gain;
    }
  }
  // The median takes out the very lines that are in question.
  std::vector<float> envelope(columns);
  for (Index column = 0; column < columns; ++column) {
    const Range near = Range{column, column + 1}.widened(kMedianReach).clamped(columns);
    envelope[column] = median(std::vector(profile.begin() + near.begin, profile.begin() + near.end));
  }
  const auto [low, high] = std::ranges::minmax(envelope);
  const Range anywhere{columns / 3, columns - columns / 3};
  if (high - low < 0.05F * high) return anywhere;

  Index best = 0;
  double least_mismatch = 0.1;
  for (Index axis = columns / 8; axis < columns - columns / 8; ++axis) {
    const Index reach = std::min(axis, columns - 1 - axis);
    double differences = 0;
    double variation = 1e-3 * (high - low) * (high - low);
    for (Index k = 1; k <= reach; k += ceil_div(columns, 256)) {
      differences += math::pow(envelope[axis + k] - envelope[axis - k], 2);
      variation += math::pow(envelope[axis + k] - envelope[axis], 2) +
                   math::pow(envelope[axis - k] - envelope[axis], 2);
    }
    const double mismatch = (differences + 1e-3 * (high - low) * (high - low)) / variation;
    if (mismatch < least_mismatch) std::tie(best, least_mismatch) = std::pair(axis, mismatch);
  }
  return best > 0 ? Range{best, best + 1}.widened(2 + columns / 100) : anywhere;
}

class DefectFinder {
 public:
  explicit DefectFinder(Extremes pixels)
      : pixels_(std::move(pixels)),
        size_(pixels_.most.size),
        least_(pixels_.least.values),
        most_(pixels_.most.values),
        marks_(size_.pixels()),
        axis_(columns_round_the_axis(pixels_)) {}

  std::vector<Range> run() {
    const float well_lit = quantile(thumbnail(pixels_.open_beam).values, 0.9);
    if (pixels_.views >= kLeastViewsForDefects) {
      measure_air();
      mark_runs([&](Index n, Index first) { return is_frozen(n) && most_[n] == most_[first]; },
                std::bind_front(&DefectFinder::is_stuck, this));
    }
    if (well_lit > 0) divide_by_flat(well_lit);
    if (pixels_.views >= kLeastViewsForDefects) {
      measure_air();
      mark_runs([&](Index n, Index /*first*/) { return least_[n] > kHot * air_; },
                [&](Line line, Range run) { return run.size() <= kNarrowRun && is_hot(line, run); });
      mark_runs([&](Index n, Index /*first*/) { return most_[n] < kNoSignal * air_; },
                std::bind_front(&DefectFinder::is_dead, this));
      mark_lone_bright_pixels();
      complete_lines();
    }

    std::vector<Range> runs;
    for (Index n = 0; n < size_.pixels(); ++n) {
      if (!is_marked(n)) continue;
      if (runs.empty() || runs.back().end != n) runs.push_back({n, n});
      ++runs.back().end;
    }
    return runs;
  }

 private:
  [[nodiscard]] bool is_frozen(Index n) const { return least_[n] == most_[n]; }
  [[nodiscard]] bool is_marked(Index n) const {
    return (marks_[n] & kDefect) != 0 || marks_[n] == (kCandidateInRow | kCandidateInColumn);
  }

  template <class Visit>
  void for_each_line(const Visit& visit) const {
    for (Index row = 0; row < size_.rows; ++row) visit(Line{row * size_.columns, 1, size_.columns}, true);
    for (Index column = 0; column < size_.columns; ++column)
      visit(Line{column, size_.columns, size_.rows}, false);
  }

  /// A few defects, or a line of them, do not move the quantile.
  void measure_air() {
    std::vector<float> levels;
    for (const Index n : spread_indices(size_.pixels(), 20011)) {
      if (!is_marked(n)) levels.push_back(most_[n]);
    }
    air_ = quantile(levels, 0.97);
    // In a helix the sample passes over most pixels, but without noise they all come back to one value.
    const bool one_value = 5 * std::ranges::count(levels, air_) > std::ssize(levels);
    Index lead = 0;
    for (const Index n : spread_indices(size_.pixels(), 20011)) {
      if (std::abs(most_[n] - air_) < 0.03F * air_) lead += is_frozen(n) ? 1 : -1;
    }
    air_is_frozen_ = lead > 0 || one_value;
  }

  void divide_by_flat(float well_lit) {
    for (Index n = 0; n < size_.pixels(); ++n) {
      const float gain = pixels_.open_beam.values[n] / well_lit;
      const bool alive = std::isfinite(gain) && gain > kNoGain;
      if (!alive) marks_[n] |= kDefect;
      least_[n] = alive ? least_[n] / gain : 0;
      most_[n] = alive ? most_[n] / gain : 0;
    }
  }

  /// `belongs` says whether a pixel goes on with the run that began at another. `is_flaw` judges the run.
  template <class Belongs, class IsFlaw>
  void mark_runs(const Belongs& belongs, const IsFlaw& is_flaw) {
    for_each_line([&](Line line, bool is_row) {
      for (Range run; run.begin < line.length; run.begin = std::max(run.end, run.begin + 1)) {
        run.end = run.begin;
        while (run.end < line.length && belongs(line[run.end], line[run.begin])) ++run.end;
        if (run.empty() || run.size() > kWidestRun || 4 * run.size() > line.length || !is_flaw(line, run))
          continue;
        mark(line, run, is_row);
      }
    });
  }

  /// A run that a sample could cast is only a candidate, until the rest of its line or patch bears it out.
  void mark(Line line, Range run, bool is_row) {
    const Index first = line[run.begin];
    const bool narrow = run.size() <= kNarrowRun;
    if (!narrow && (run.begin == 0 || run.end == line.length)) return;
    const bool dark = most_[first] < air_ / 2;
    const bool like_a_pin = dark && may_be_on_the_axis(line, run);
    const bool like_a_disc = dark && !is_row && least_[first] > 0 && !is_lone(first);
    if (like_a_pin && !is_row) return;
    const Mark candidate = is_row ? kCandidateInRow : kCandidateInColumn;
    for (Index n = run.begin; n < run.end; ++n)
      marks_[line[n]] |= narrow && !like_a_pin && !like_a_disc ? kDefect : candidate;
  }

  [[nodiscard]] bool may_be_on_the_axis(Line line, Range run) const {
    const Range columns{line[run.begin] % size_.columns, line[run.end - 1] % size_.columns + 1};
    return !is_lone(line[run.begin]) && !intersection(columns, axis_).empty();
  }

  [[nodiscard]] bool is_lone(Index n) const {
    return size_.rows > 1 && all_round(n, [&](Index other) { return most_[n] < most_[other] / 2; });
  }

  /// A side that lies beyond the image's edge is not asked.
  template <class Holds>
  static bool on_each_side(Line line, Range run, const Holds& holds) {
    return (run.begin < 2 || holds(Side{line[run.begin - 1], line[run.begin - 2]})) &&
           (run.end + 2 > line.length || holds(Side{line[run.end], line[run.end + 1]}));
  }

  /// The run is brighter than the air. So are the corners of a sample that fills the detector, but gradually.
  [[nodiscard]] bool is_hot(Line line, Range run) const {
    return on_each_side(line, run, [&](Side side) {
      const float high = most_[side.near];
      return least_[line[run.begin]] - high > 0.05F * air_ + 2 * std::max(high - most_[side.far], 0.0F);
    });
  }

  /// The run has one value in all views.
  [[nodiscard]] bool is_stuck(Line line, Range run) const {
    const Index first = line[run.begin];
    const std::vector<float>& flat = pixels_.open_beam.values;
    const bool has_gains = !flat.empty() && flat[first] > 0;
    if (most_[first] > kHot * air_) return is_hot(line, run);
    // Air may well be the same in all views, where it is clipped or free of noise.
    if (air_is_frozen_ && !has_gains && most_[first] > 0.9F * air_) return false;
    return on_each_side(line, run, [&](Side side) {
      const float value = has_gains ? most_[first] * flat[side.near] / flat[first] : most_[first];
      const float low = least_[side.near];
      const float high = most_[side.near];
      if (high - low <= std::max(8 * pixels_.quantum, 1e-4F * air_)) return false;
      // Amid noise, only a pixel that is clipped or starved can be the same in all views.
      if (!air_is_frozen_ && value > kNoSignal * low) return true;
      if (value > std::lerp(low, high, 0.2F) && value < std::lerp(low, high, 0.8F)) return true;
      const float jump = std::max(value - high, low - value);
      return jump > 0.1F * high && jump > 8 * std::abs(high - most_[side.far]) &&
             low > kLeastCounts * pixels_.quantum;
    });
  }

  /// The run is dark in all views.
  [[nodiscard]] bool is_dead(Line line, Range run) const {
    float brightest = -FLT_MAX;
    bool passes_beam = true;
    for (Index n = run.begin; n < run.end; ++n) {
      brightest = std::max(brightest, most_[line[n]]);
      passes_beam = passes_beam && least_[line[n]] > 0 && !is_frozen(line[n]);
    }
    if (passes_beam && may_be_on_the_axis(line, run)) return false;
    return on_each_side(line, run, [&](Side side) {
      const float high = most_[side.near];
      return brightest < kNoSignal * high && high > 0.9F * most_[side.far] && high > 1e-3F * air_ &&
             least_[side.near] > kLeastCounts * pixels_.quantum;
    });
  }

  template <class Holds>
  [[nodiscard]] bool all_round(Index n, const Holds& holds) const {
    const Index column = n % size_.columns;
    return (column == 0 || holds(n - 1)) && (column + 1 == size_.columns || holds(n + 1)) &&
           (n < size_.columns || holds(n - size_.columns)) &&
           (n + size_.columns >= size_.pixels() || holds(n + size_.columns));
  }

  /// In one row alone, a bore along the axis would look the same.
  void mark_lone_bright_pixels() {
    for (Index n = 1; n < size_.pixels() && size_.rows > 1; ++n) {
      const auto outshines = [&](Index other) { return least_[n] > 1.15F * most_[other] + 0.01F * air_; };
      if (outshines(n - 1) && all_round(n, outshines)) marks_[n] |= kDefect;
    }
  }

  /// Where much of a line is flawed, and hardly any of it responds, all of that is a defect.
  void complete_lines() {
    for_each_line([&](Line line, bool is_row) {
      const int crossing = kDefect | (is_row ? kCandidateInColumn : kCandidateInRow);
      const auto is_flawed = [&](Index n) { return (marks_[n] & crossing) != 0; };
      const auto is_inert = [&](Index n) {
        return is_flawed(n) || most_[n] < kNoSignal * air_ ||
               (is_frozen(n) && !(air_is_frozen_ && std::abs(most_[n] - air_) < 0.1F * air_));
      };
      const auto share = [&](const auto& holds) {
        double count = 0;
        for (Index n = 0; n < line.length; ++n) count += holds(line[n]) ? 1 : 0;
        return count / static_cast<double>(line.length);
      };
      const bool on_the_axis = !is_row && axis_.contains(line.first);
      if (line.length < 8 || share(is_flawed) < (on_the_axis ? 0.7 : 0.3) || share(is_inert) < 0.9) return;
      for (Index n = 0; n < line.length; ++n) {
        if (is_inert(line[n])) marks_[line[n]] |= kDefect;
      }
    });
  }

  Extremes pixels_;
  ImageSize size_;
  std::span<float> least_;
  std::span<float> most_;
  std::vector<std::uint8_t> marks_;
  Range axis_;
  float air_ = 0;
  bool air_is_frozen_ = false;
};

}  // namespace

std::vector<Range> find_defects(Extremes pixels) { return DefectFinder(std::move(pixels)).run(); }

}  // namespace recon
