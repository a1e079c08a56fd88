#include "recon/calibration/axis/axis.hpp"

#include "recon/analytic/trajectory.hpp"
#include "recon/calibration/axis/focus.hpp"
#include "recon/calibration/axis/opposite_rays.hpp"
#include "recon/calibration/axis/paths.hpp"
#include "recon/calibration/axis/seam.hpp"
#include "recon/core/math.hpp"
#include "recon/geometry/axis_change.hpp"

namespace recon {
namespace {

constexpr ReductionLimits kOverview{240, {384, 96}};
constexpr ReductionLimits kGlimpse{90, {128, 64}};
constexpr Index kMostFineViews = 720;
constexpr Index kMatchedBands = 11;
constexpr Index kFocusedBands = 7;
constexpr double kLeastScore = 0.1;
constexpr double kTiltReachDeg = 8;
constexpr double kMostTiltDoubtDeg = 0.5;
/// A band may lie this many columns of the overview from the line through the others.
constexpr double kTolerance = 3;
/// The bands share some of their error, so the deviation is never taken to be less than this.
constexpr double kLeastDeviation = 0.02;

/// Averages two measurements. They share their data, so the mean is no surer than the surer one.
Measured combined(Measured a, Measured b) {
  const double share = math::pow(a.deviation, 2) / (math::pow(a.deviation, 2) + math::pow(b.deviation, 2));
  return {
      std::lerp(a.value, b.value, share),
      std::max(std::min(a.deviation, b.deviation), std::min(share, 1 - share) * std::abs(a.value - b.value))};
}

AxisChange change_of(const AxisEstimate& estimate) {
  return {estimate.columns.value_or(Measured{}).value, estimate.tilt_deg.value_or(Measured{}).value};
}

/// Finds axis and tilt in a small copy of the whole detector.
class Overview {
 public:
  Overview(const Scan& scan, ReductionLimits limits, bool with_tilt, const Context& context)
      : reduced_(reduce_scan(scan, limits, context)), with_tilt_(with_tilt), context_(context) {
    const Geometry& small = reduced_.scan.geometry;
    context_ = context.reserving(small.view_count() * small.size.pixels() * kFloatBytes);
    const auto pitch = mean_distances(small, reduced_.scan.orbit).pixel_mm;
    row_in_columns_ = pitch[1] / pitch[0];
  }

  AxisEstimate run() {
    const Index opposed = std::ssize(views_with_opposites(reduced_.scan));
    const bool full_turn = 4 * opposed > 3 * reduced_.scan.geometry.view_count();
    if (!search_bands()) return {};
    const bool matched = match_bands(with_tilt_);
    if (!matched && (full_turn || !focus_bands())) return {};
    estimate_.method = matched ? "opposite rays" : "sharpness";
    if (with_tilt_) {
      std::optional<Measured> tilt = matched ? refine_tilt(true) : std::nullopt;
      // Far from the source's plane opposite rays differ, which evens out only over a full turn.
      if (const auto sharpest = full_turn ? std::nullopt : refine_tilt(false)) {
        tilt = tilt ? combined(*tilt, *sharpest) : sharpest;
        if (matched) estimate_.method += " and sharpness";
      }
      if (tilt && tilt->deviation < kMostTiltDoubtDeg) estimate_.tilt_deg = tilt;
      change_ = turned_by(change_of(estimate_).tilt_deg - change_.tilt_deg);
      if (matched) match_bands(false);
    }
    if (!matched) compare_directions();
    estimate_.columns = {block() * change_.columns, block() * std::max(columns_deviation_, kLeastDeviation)};
    return estimate_;
  }

  /// Tries tilts about an axis that is known, by opposite rays alone.
  std::optional<Measured> glimpse_tilt(double columns, bool reversed) {
    change_.columns = columns / block();
    reversed_ = reversed;
    return refine_tilt(true);
  }

 private:
  [[nodiscard]] double block() const { return static_cast<double>(reduced_.block.columns); }

  [[nodiscard]] ReducedScan changed(AxisChange change) const {
    ReducedScan now = reduced_;
    change_axis(now.scan.geometry, now.scan.orbit, change);
    return now;
  }

  void follow(std::span<const Offset> offsets, bool with_slope) {
    const OffsetLine line = fit_line(offsets, with_slope, kTolerance);
    change_.columns += line.at_source;
    change_.tilt_deg += degrees(math::atan(line.slope / row_in_columns_));
    // An uncertain tilt adds to this deviation, the more so the farther the sample is from the source's
    // plane.
    const double lever = line.middle_height_px * row_in_columns_;
    columns_deviation_ =
        math::hypot(line.deviation, lever * radians(estimate_.tilt_deg.value_or(Measured{}).deviation));
    pivot_px_ = line.middle_height_px;
  }

  /// Searches for the axis anywhere on the detector, in both directions of rotation.
  bool search_bands() {
    std::array<std::vector<Offset>, 2> offsets;
    std::array<double, 2> scores{};
    const std::vector<Band> bands = spread_bands(reduced_.scan, kMatchedBands, 0.9);
    std::vector<std::array<RoughMatch, 2>> matches(bands.size());
    for_small_trials(std::ssize(bands), context_, [&](Index n, const Context& own) {
      const Sinogram sinogram = read_sinogram(Scan(reduced_.scan), bands[n], own);
      matches[n] = {search_opposites(sinogram, false, own), search_opposites(sinogram, true, own)};
    });
    for (std::size_t n = 0; n < bands.size(); ++n) {
      for (const int way : {0, 1}) {
        const RoughMatch& match = matches[n][way];
        scores[way] += match.score;
        if (match.score > kLeastScore)
          offsets[way].push_back({match.offset, 1 / match.score, bands[n].height_px});
      }
    }
    reversed_ = scores[1] > scores[0];
    const std::vector<Offset>& best = offsets[reversed_ ? 1 : 0];
    if (!best.empty()) follow(best, with_tilt_);
    return !best.empty();
  }

  bool match_bands(bool with_slope) {
    const ReducedScan now = changed(change_);
    std::vector<Offset> offsets;
    std::array<Index, 3> votes{};
    const std::vector<Band> bands = spread_bands(now.scan, kMatchedBands, 0.9);
    std::vector<FineMatch> matches(bands.size());
    for_small_trials(std::ssize(bands), context_, [&](Index n, const Context& own) {
      matches[n] = match_both_ways(read_sinogram(Scan(now.scan), bands[n], own), 0, kTolerance, own);
    });
    for (std::size_t n = 0; n < bands.size(); ++n) {
      ++votes[static_cast<int>(matches[n].direction)];
      if (const auto& match = reversed_ ? matches[n].other : matches[n].given)
        offsets.push_back({match->columns, match->deviation, bands[n].height_px});
    }
    if (offsets.empty()) return false;
    follow(offsets, with_slope);
    const Index lead =
        votes[static_cast<int>(Direction::confirmed)] - votes[static_cast<int>(Direction::reversed)];
    if (2 * std::abs(lead) >= std::ssize(offsets))
      estimate_.direction = lead > 0 ? Direction::confirmed : Direction::reversed;
    return true;
  }

  /// Seeks the sharpest slices near the rough match. At least two heights must confirm it.
  bool focus_bands() {
    const ReducedScan now = changed(change_);
    const std::vector<Band> bands = spread_bands(now.scan, kFocusedBands, 0.75);
    const std::vector<Offset> offsets = find_focus(now, bands, kTolerance, context_);
    if (offsets.size() < std::min<std::size_t>(bands.size(), 2)) return false;
    follow(offsets, with_tilt_);
    return true;
  }

  /// Returns the log blur of slices at several heights, with the axis nudged to where they are sharpest.
  [[nodiscard]] std::vector<double> blur(const ReducedScan& trial) const {
    const Index side = focus_side(changed(change_));
    const std::vector<Band> bands = spread_bands(trial.scan, kFocusedBands, 0.75);
    std::vector<std::array<double, 3>> errors = slice_sharpness(trial, bands, side, 0.4, context_);
    for (std::array<double, 3>& band : errors) {
      for (double& error : band) error = 1 / std::max(error, 1.0);
    }
    return least_log_errors(errors);
  }

  /// Does the same as blur() for the mismatch of the opposite rays in each band.
  [[nodiscard]] std::vector<double> mismatch(const ReducedScan& trial) const {
    const double reach = 0.97 * column_reach_px(changed(change_).scan)[0];
    const std::vector<Band> bands = spread_bands(trial.scan, kMatchedBands, 0.9);
    std::vector<std::array<double, 3>> errors(bands.size());
    for_small_trials(std::ssize(bands), context_, [&](Index n, const Context& own) {
      errors[n] = opposite_mismatch(read_sinogram(Scan(trial.scan), bands[n], own), reversed_, reach, 0.15);
    });
    return least_log_errors(errors);
  }

  [[nodiscard]] AxisChange turned_by(double angle_deg) const {
    return {change_.columns - math::tan(radians(angle_deg)) * pivot_px_ * row_in_columns_,
            change_.tilt_deg + angle_deg};
  }

  /// The line through the bands underestimates the tilt: a ball is mirrored by any axis through its middle,
  /// and so agrees with whatever tilt is assumed. Only trying other tilts brings in the rest of the sample.
  std::optional<Measured> refine_tilt(bool by_opposites) {
    const auto costs = [&](double angle_deg) {
      ReducedScan trial = changed(turned_by(angle_deg));
      if (by_opposites) return mismatch(trial);
      if (estimate_.direction == Direction::reversed) reverse_rotation(trial.scan.geometry, trial.scan.orbit);
      return blur(trial);
    };
    // A step moves the ends of the axis by about half a column, but those of a row by no more than a few
    // rows.
    const ImageSize size = reduced_.scan.geometry.size;
    const double span =
        std::max(static_cast<double>(size.rows) * row_in_columns_, static_cast<double>(size.columns) / 4);
    const auto found = find_minimum(costs, degrees(1 / span), kTiltReachDeg);
    if (!found) return std::nullopt;
    change_ = turned_by(found->value);
    return Measured{change_.tilt_deg, found->deviation};
  }

  void compare_directions() {
    ReducedScan trial = changed(change_);
    const std::vector<double> given = blur(trial);
    reverse_rotation(trial.scan.geometry, trial.scan.orbit);
    std::vector<double> gains = blur(trial);
    std::ranges::transform(gains, given, gains.begin(), std::minus{});
    estimate_.direction = direction_from(gains);
  }

  ReducedScan reduced_;
  bool with_tilt_;
  Context context_;
  double row_in_columns_ = 1;
  bool reversed_ = false;
  AxisChange change_;  // It is in the reduced scan's columns.
  double columns_deviation_ = 0;
  double pivot_px_ = 0;  // The axis is known best at this height.
  AxisEstimate estimate_;
};

/// Matches opposite rays in the plane of the source, at full resolution: near the estimate if there is one,
/// else anywhere. Leaves the estimate as it is unless they match well.
void match_level_band(Acquisition scan, AxisEstimate& estimate, const Context& context) {
  const std::vector<Index> opposed = views_with_opposites(scan);
  if (opposed.empty()) return;
  std::vector<Index> views = spread_indices(std::ssize(opposed), kMostFineViews);
  for (Index& view : views) view = opposed[view];
  scan.keep_views(views);
  change_axis(scan.geometry, scan.orbit, change_of(estimate));
  const Sinogram sinogram = read_sinogram(Scan(scan), level_band(scan), context);

  RoughMatch start;
  if (!estimate.columns) {
    start = std::ranges::max(
        {search_opposites(sinogram, false, context), search_opposites(sinogram, true, context)}, {},
        &RoughMatch::score);
    if (start.score < 3 * kLeastScore) return;
  }
  const double window = 2 + static_cast<double>(sinogram.columns) / 300;
  const FineMatch fine = match_both_ways(sinogram, start.offset, window, context);
  const Direction best = estimate.direction == Direction::undecided ? fine.direction : estimate.direction;
  const auto& match = best == Direction::reversed ? fine.other : fine.given;
  if (!match || (!estimate.columns && match->deviation > 0.1 * window)) return;

  const Measured found{change_of(estimate).columns + match->columns, match->deviation};
  if (!estimate.columns) estimate.method = "opposite rays";
  estimate.columns = estimate.columns ? combined(*estimate.columns, found) : found;
  estimate.direction = best;
}

/// The work grows with the overview's columns squared, times its views.
ReductionLimits quick_overview(ImageSize size) {
  const Index columns = std::clamp<Index>(size.columns / 4, kGlimpse.size.columns, kOverview.size.columns);
  const Index narrow = std::min(size.columns, kGlimpse.size.columns);
  const Index least_views =
      kGlimpse.views * kGlimpse.size.columns * kGlimpse.size.columns / (narrow * narrow);
  return {
      std::max(kOverview.views * columns / kOverview.size.columns, std::min(least_views, kOverview.views)),
      {columns, std::max(columns / 4, kGlimpse.size.rows)}};
}

Path path_asked_about(const Scan& scan, AxisQuestion question) {
  if (question.feed || question.lean) return question.feed ? Path::helix : Path::laminography;
  return path_of(scan.geometry(), scan.orbit());
}

}  // namespace

AxisEstimate find_axis(const Scan& scan, AxisQuestion question, const Context& context) {
  const bool with_tilt = question.tilt = question.tilt && scan.geometry().size.rows >= kLeastRowsForTilt;
  const Path path = path_asked_about(scan, question);
  if (path == Path::helix) return find_helix_axis(scan, question, context);
  if (path == Path::laminography) return find_laminography_axis(scan, question, context);
  if (path == Path::other) return {};
  AxisEstimate estimate = match_seam(scan, with_tilt, context);
  if (estimate.columns) return estimate;
  if (!with_tilt) match_level_band(scan.acquisition(), estimate, context);
  if (estimate.columns) return estimate;
  estimate =
      Overview(scan, question.quick ? quick_overview(scan.geometry().size) : kOverview, with_tilt, context)
          .run();
  if (estimate.columns) match_level_band(scan.acquisition(), estimate, context);
  return estimate;
}

std::optional<Measured> glimpse_tilt(const Scan& scan, double columns, bool reversed,
                                     const Context& context) {
  const std::vector<Index> opposed = views_with_opposites(scan.acquisition());
  if (opposed.empty() || scan.geometry().size.rows < kLeastRowsForTilt) return std::nullopt;
  return Overview(scan.with_views(opposed), kGlimpse, true, context).glimpse_tilt(columns, reversed);
}

Index glimpse_tilt_bytes(const Scan& scan) { return reduced_scan_bytes(scan, kGlimpse, false) + kMiB; }

Index find_axis_bytes(const Scan& scan, AxisQuestion question) {
  const Path path = path_asked_about(scan, question);
  if (path == Path::helix) return find_helix_axis_bytes(scan);
  if (path == Path::laminography) return find_laminography_axis_bytes(scan, question);
  // The search holds a sinogram, its smoothed copy, its table of pairs, and a trial or two.
  constexpr Index kCopies = 7;
  const SourceInfo& info = scan.acquisition().projections->info();
  const auto work = [&](Index views, Index columns) {
    return kCopies * std::min(views, info.views) * std::min(columns, info.size.columns) * kFloatBytes;
  };
  const ScanOutline outline = scan.outline();
  return std::max(reduced_scan_bytes(scan, kOverview) + work(kOverview.views, kOverview.size.columns),
                  outline.kept_bytes + outline.least_bytes + info.resident_bytes +
                      work(kMostFineViews, info.size.columns));
}

}  // namespace recon
