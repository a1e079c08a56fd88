// A ray that meets the helix twice is measured from both ends: once on the upper edge of the Tam-Danielsson
// window, and once on the lower. Those edges therefore make a sinogram with opposite rays, as a circle has.

#include <numeric>

#include "recon/calibration/axis/opposite_rays.hpp"
#include "recon/calibration/axis/paths.hpp"
#include "recon/calibration/reduced_scan.hpp"
#include "recon/core/threads.hpp"
#include "recon/geometry/axis_change.hpp"
#include "recon/geometry/helix.hpp"
#include "recon/projectors/flat_detector.hpp"

namespace recon {
namespace {

constexpr Index kComparedTurns = 5;
constexpr Index kFinelyComparedTurns = 3;
constexpr ReductionLimits kTurnOverview{90, {128, 64}};
constexpr Index kFineTurnViews = 240;
/// A turn shows the sample above the first correlation. A feed that leaves most turns below the second is in
/// doubt.
constexpr double kTellingMatch = 0.4;
constexpr double kGoodMatch = 0.9;
/// Another feed must leave this much less mismatch, as a mean of logarithms, to contradict the stated one.
constexpr double kClearFeedGain = 0.25;

/// Gives two arcs of views half a turn apart. Each is so short that its rays' opposites all lie in the other.
std::vector<Index> opposed_arcs(const Scan& scan, Index turn, Index most) {
  const Geometry& geometry = scan.geometry();
  const std::vector<double> angles = unwrapped_angles(geometry, scan.orbit());
  const ScanDistances distances = mean_distances(geometry, scan.orbit());
  const double fan =
      static_cast<double>(geometry.size.columns) * distances.pixel_mm[0] / distances.source_to_detector_mm;
  const double arc = std::max(0.92 * kPi - fan, kPi / 4);
  const double spare = std::max(std::abs(angles.back() - angles.front()) - kPi - arc, 0.0);
  const double start = spare * (static_cast<double>(turn) + 0.5) / kComparedTurns;
  std::vector<Index> views;
  for (Index view = 0; view < geometry.view_count(); ++view) {
    const double past = std::abs(angles[view] - angles.front()) - start;
    if (past >= 0 && past < 2 * kPi && std::fmod(past, kPi) < arc) views.push_back(view);
  }
  const Index stride = ceil_div(std::ssize(views), most);
  std::erase_if(views, [&](Index view) { return view % stride != 0; });
  return views;
}

/// This is a guess at how the scan moves.
struct Motion {
  double feed_mm = 0;
  bool reversed = false;
  AxisChange axis{};
};

/// Reads the window's edges in two opposed arcs of a corrected scan. Each value is a mean over `rows` rows.
Sinogram window_edges(const Scan& arcs, Motion motion, int rows, const Context& context) {
  Geometry geometry = arcs.geometry();
  const Orbit& orbit = arcs.orbit();
  change_axis(geometry, orbit, motion.axis);
  if (motion.reversed) reverse_rotation(geometry, orbit);
  const ScanDistances distances = mean_distances(geometry, orbit);
  const Geometry flat = flat_within(geometry);
  Sinogram sinogram{flat.size.columns,
                    std::vector<float>(flat.view_count() * flat.size.columns),
                    source_angles(geometry, orbit),
                    {},
                    -HUGE_VAL,
                    HUGE_VAL,
                    distances.pixel_mm[0] / distances.source_to_detector_mm};
  const auto level_axis = [&](const View& view) {
    return view.source + flattened(orbit.center - view.source, orbit.axis);
  };
  for (const View& view : flat.views) {
    const double axis = sinogram.axis.emplace_back(flat.locate(view, level_axis(view))[0]);
    sinogram.left = std::max(sinogram.left, 1 - axis);
    sinogram.right = std::min(sinogram.right, static_cast<double>(sinogram.columns - 2) - axis);
  }

  const double turning = std::remainder(sinogram.angles[1] - sinogram.angles[0], 2 * kPi) < 0 ? -1 : 1;
  const Helix helix{.angles = {}, .rise_mm = turning * motion.feed_mm / (2 * kPi)};
  const double row_slope = distances.pixel_mm[1] / distances.source_to_detector_mm;
  const Index own_bytes = 3 * arcs.images().info().view_bytes();
  Threads(reading_threads(arcs.images().info(), own_bytes, context))
      .for_each(flat.view_count(), [&](Index n) {
        throw_if_stopped(context.stop);
        const View& view = geometry.views[n];
        const double past =
            std::remainder(turning * (sinogram.angles[n] - sinogram.angles[0]) - 0.96 * kPi, 2 * kPi);
        const bool upper = (past < 0) == (motion.feed_mm > 0);
        const Vec3 beam = unit(level_axis(view) - view.source);
        std::vector<Vec3> rays;
        for (Index u = 0; u < sinogram.columns; ++u) {
          const double across = (static_cast<double>(u) - sinogram.axis[n]) * sinogram.inverse_focal;
          const double edge = helix.window_edge(math::atan(across), upper, orbit.radius_mm);
          for (int row = 0; row < rows; ++row)
            rays.push_back(beam + across * cross(beam, orbit.axis) +
                           (edge + (row - (rows - 1) / 2.0) * row_slope) * orbit.axis);
        }
        std::vector<float> values(rays.size());
        sample_rays(
            geometry, n, rays, [&](Range some) { return shared_floats(arcs.line_integrals(n, some)); },
            values);
        for (std::size_t at = 0; at < values.size(); ++at)
          sinogram.values[n * sinogram.columns + at / rows] += values[at] / static_cast<float>(rows);
      });
  return sinogram;
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

class HelixSearch {
 public:
  HelixSearch(const Scan& scan, const Context& context) : scan_(&scan), context_(context.muted()) {
    for (Index turn = 0; turn < kComparedTurns; ++turn) {
      const std::vector<Index> views = opposed_arcs(scan, turn, kTurnOverview.views);
      if (views.size() < 16) continue;
      const ReducedScan small =
          reduce_scan(scan.with_views(views), {std::ssize(views), kTurnOverview.size}, context_);
      block_ = static_cast<double>(small.block.columns);
      turns_.push_back({turn, Scan(small.scan).corrected(context_)});
      context_ = context_.reserving(std::ssize(views) * small.scan.geometry.size.pixels() * kFloatBytes);
    }
    if (const auto helix = find_helix(scan.geometry(), scan.orbit()))
      motion_.feed_mm = std::copysign(
          helix->feed_mm(), helix->height_mm(scan.geometry().view_count() - 1) - helix->height_mm(0));
  }

  AxisEstimate run(AxisQuestion question) {
    AxisEstimate estimate;
    if (turns_.empty()) return estimate;
    if (!question.feed) place_roughly();
    if (question.feed || feed_is_in_doubt()) estimate.feed_mm = search_feed(question.feed);
    if (question.feed && !estimate.feed_mm) return estimate;

    estimate.direction = direction_from(gains_over({motion_.feed_mm, !motion_.reversed, motion_.axis}));
    if (motion_.reversed && estimate.direction != Direction::undecided)
      estimate.direction =
          estimate.direction == Direction::confirmed ? Direction::reversed : Direction::confirmed;
    motion_.reversed = estimate.direction == Direction::reversed;
    const std::vector<double> matches = matches_of(motion_);
    for (Index n = std::ssize(turns_) - 1; n >= 0; --n) turns_[n].match = matches[n];
    std::erase_if(turns_, [](const Turn& turn) { return turn.match < kTellingMatch; });
    if (turns_.empty()) return {};
    estimate.method = "opposite rays";
    if (question.tilt && turns_.size() > 1) estimate.tilt_deg = search_tilt();
    estimate.columns = match_finely();
    return estimate;
  }

 private:
  struct Turn {
    Index number;
    Scan arcs;
    double match = 0;
  };

  /// Gives a value for each turn.
  template <class Measure, class Value = std::invoke_result_t<Measure, const Sinogram&, const Context&>>
  [[nodiscard]] std::vector<Value> for_turns(Motion motion, const Measure& measure) const {
    std::vector<Value> values(turns_.size());
    for_small_trials(std::ssize(turns_), context_, [&](Index n, const Context& own) {
      values[n] = measure(window_edges(turns_[n].arcs, motion, 2, own), own);
    });
    return values;
  }

  [[nodiscard]] std::vector<double> matches_of(Motion motion) const {
    return for_turns(motion, [](const Sinogram& edges, const Context& /*own*/) {
      return best_opposites(edges, false, 0, 2).correlation;
    });
  }

  /// Gives, for each turn that shows the sample, how much worse another motion fits than the present one.
  [[nodiscard]] std::vector<double> gains_over(Motion other) const {
    const std::vector<double> own = log_mismatches(motion_);
    const std::vector<double> others = log_mismatches(other);
    std::vector<double> gains;
    for (std::size_t n = 0; n < own.size(); ++n) {
      if (std::min(own[n], others[n]) < math::log(1 - kTellingMatch)) gains.push_back(others[n] - own[n]);
    }
    return gains.size() > 1 ? gains : std::vector<double>{0};
  }

  /// Searches the whole detector for the axis, in both directions of rotation.
  [[nodiscard]] std::pair<Motion, double> rough_match(double feed_mm, Index factor) const {
    const auto found = for_turns({feed_mm}, [&](const Sinogram& edges, const Context& own) {
      const Sinogram coarse = factor > 1 ? edges.binned(factor) : edges;
      return std::array{search_opposites(coarse, false, own), search_opposites(coarse, true, own)};
    });
    std::pair<Motion, double> best{{feed_mm}, 0};
    for (const int way : {0, 1}) {
      std::vector<Offset> offsets;
      double score = 0;
      for (const auto& both : found) {
        score += both[way].score;
        if (both[way].score > 0.1)
          offsets.push_back({both[way].offset * static_cast<double>(factor), 1 / both[way].score});
      }
      if (score > best.second && !offsets.empty())
        best = {{feed_mm, way == 1, {fit_line(offsets, false, 3).at_source}}, score};
    }
    return best;
  }

  void place_roughly() { motion_ = rough_match(motion_.feed_mm, 1).first; }

  [[nodiscard]] bool feed_is_in_doubt() const {
    const auto fits_better = [&](double feed_mm) {
      return mean_of(gains_over({feed_mm, motion_.reversed, motion_.axis})) < 0;
    };
    const double feed_mm = motion_.feed_mm;
    const double change_mm = feed_mm == 0 ? 4 * row_height_mm() : 0.1 * feed_mm;
    return std::ranges::max(matches_of(motion_)) < kGoodMatch ||
           std::ranges::any_of(std::array{-feed_mm, feed_mm - change_mm, feed_mm + change_mm}, fits_better);
  }

  [[nodiscard]] double row_height_mm() const {
    const Scan& first = turns_.front().arcs;
    return mean_distances(first.geometry(), first.orbit()).pixel_mm[1] /
           level_magnification(first.geometry(), first.orbit());
  }

  /// Tries every feed that keeps the window on the detector. Unless one is `wanted`, it must clearly beat the
  /// stated one.
  std::optional<Measured> search_feed(bool wanted) {
    const ImageSize size = turns_.front().arcs.geometry().size;
    const double row_mm = row_height_mm();
    const Motion stated = motion_;
    double best = 0;
    for (Index rows = -2 * size.rows; rows <= 2 * size.rows; rows += 4) {
      const auto [trial, score] = rough_match(static_cast<double>(rows) * row_mm, ceil_div(size.columns, 64));
      if (score > best) std::tie(motion_, best) = std::pair(trial, score);
    }
    place_roughly();
    const auto change = find_minimum(
        [&](double more) { return log_mismatches({motion_.feed_mm + more, motion_.reversed, motion_.axis}); },
        row_mm / 2, 8 * row_mm);
    if (change) motion_.feed_mm += change->value;
    const bool differs = std::abs(motion_.feed_mm - stated.feed_mm) > row_mm;
    if (change && std::ranges::max(matches_of(motion_)) > kTellingMatch && change->deviation < row_mm &&
        (wanted || (differs && direction_from(gains_over(stated), kClearFeedGain) == Direction::confirmed)))
      return Measured{motion_.feed_mm, change->deviation};
    motion_ = stated;
    return std::nullopt;
  }

  [[nodiscard]] std::vector<double> log_mismatches(Motion motion) const {
    const auto errors = for_turns(motion, [](const Sinogram& edges, const Context& /*own*/) {
      return opposite_mismatch(edges, false, 0.95 * std::min(-edges.left, edges.right), 0.3);
    });
    return least_log_errors(errors);
  }

  std::optional<Measured> search_tilt() {
    constexpr double kReachDeg = 8;
    const double step_deg = degrees(2 / static_cast<double>(turns_.front().arcs.geometry().size.columns));
    auto tilt = find_minimum(
        [&](double tilt_deg) {
          return log_mismatches({motion_.feed_mm, motion_.reversed, {motion_.axis.columns, tilt_deg}});
        },
        step_deg, kReachDeg);
    if (!tilt) return std::nullopt;
    // What stays unmatched, such as the aliasing of flat faces, shifts the minimum in all turns alike.
    const double left = math::exp(
        mean_of(log_mismatches({motion_.feed_mm, motion_.reversed, {motion_.axis.columns, tilt->value}})) /
        2);
    tilt->deviation = math::hypot(tilt->deviation, 0.3 * step_deg * left);
    if (tilt->deviation > step_deg / 2) return std::nullopt;
    if (std::abs(tilt->value) > 4 * tilt->deviation) motion_.axis.tilt_deg = tilt->value;
    return tilt;
  }

  /// Matches the clearest turns at full resolution.
  std::optional<Measured> match_finely() {
    std::ranges::stable_sort(turns_, std::greater{}, &Turn::match);
    Motion motion = motion_;
    motion.axis.columns *= block_;
    std::vector<Offset> offsets;
    for (const Turn& turn :
         std::span(turns_).first(std::min<std::size_t>(turns_.size(), kFinelyComparedTurns))) {
      const Scan arcs =
          scan_->with_views(opposed_arcs(*scan_, turn.number, kFineTurnViews)).corrected(context_);
      const Sinogram edges = window_edges(arcs, motion, 3, context_);
      if (const auto offset = match_both_ways(edges, 0, 2 + 1.5 * block_, context_).given)
        offsets.push_back(*offset);
    }
    if (offsets.empty()) return std::nullopt;
    const OffsetLine line = fit_line(offsets, false, 1);
    return Measured{motion.axis.columns + line.at_source, std::max(line.deviation, 0.02)};
  }

  const Scan* scan_;
  Context context_;
  std::vector<Turn> turns_;
  double block_ = 1;  // Each of their columns stands for so many of the scan's.
  Motion motion_;
};

}  // namespace

AxisEstimate find_helix_axis(const Scan& scan, AxisQuestion question, const Context& context) {
  return HelixSearch(scan, context).run(question);
}

Index find_helix_axis_bytes(const Scan& scan) {
  const SourceInfo& info = scan.acquisition().projections->info();
  const Index small = std::min(info.size.columns, kTurnOverview.size.columns) *
                      std::min(info.size.rows, kTurnOverview.size.rows);
  const ScanOutline outline = scan.outline();
  // The fine match holds a sinogram, its smoothed copy, its table of pairs, and a trial or two.
  return (kComparedTurns * (kTurnOverview.views + 2) * small + 7 * kFineTurnViews * info.size.columns +
          3 * info.size.pixels()) *
             kFloatBytes +
         outline.kept_bytes + outline.least_bytes + info.resident_bytes + info.scratch_bytes + 2 * kMiB;
}

}  // namespace recon
