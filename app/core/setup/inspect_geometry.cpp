#include "app/core/setup/inspect_geometry.hpp"

#include <fmt/ranges.h>

#include "recon/analytic/fdk.hpp"
#include "recon/analytic/trajectory.hpp"
#include "recon/calibration/axis/seam.hpp"
#include "recon/geometry/axis_change.hpp"
#include "recon/inspection/axis_screen.hpp"
#include "recon/inspection/round_shadow.hpp"

namespace recon::app {
namespace {

constexpr Index kLeastScreenedViews = 12;
constexpr Index kLeastScreenedColumns = 24;
/// An axis that was left open stays in the middle within the first distance. One that was stated gets a
/// warning beyond the second, and is refused beyond the third. All are in the pixels that are reconstructed.
constexpr double kPlainAxisPx = 0.1;
constexpr double kDoubtfulAxisPx = 1;
constexpr double kWrongAxisPx = 2.5;
/// A tilt that was left open stays 0 unless it moves the ends of the axis by this much.
constexpr double kPlainTiltPx = 0.15;
/// A sample that moves sideways shifts the column that fits by half a wave round the turn. That wave's mean
/// is at most about so many of its deviations.
constexpr double kShiftPerWander = 2.6;

bool can_be_screened(const Resolved& resolved) {
  const Geometry& geometry = resolved.scan.geometry();
  const AxisRequest open = AxisRequest::of(resolved.open.settings.geometry);
  return !open.lean && !open.feed && resolved.open.settings.projections.inspect &&
         geometry.view_count() >= kLeastScreenedViews && geometry.size.columns >= kLeastScreenedColumns &&
         path_of(geometry, resolved.scan.orbit()) != Path::other &&
         (resolved.open.settings.geometry.per_view() || !resolved.open.upright_turn.transpose);
}

/// This is the scan with its axis in the middle, and its angles as listed. What is measured on it holds
/// wherever the user drags the axis.
class CentredScan {
 public:
  explicit CentredScan(const Resolved& resolved) : open_(resolved.open) {
    io::GeometrySettings g = open_.settings.geometry;
    if (g.per_view()) {
      g.detector_shift_px.value[open_.across_the_axis()] = 0;
    } else if (!g.piercing_column_px) {
      g.axis_column_px = OrAuto{static_cast<double>(open_.size.columns - 1) / 2};
    }
    g.detector_shift_px.automatic = false;
    reversed_ = std::exchange(g.direction, std::nullopt) == io::Turning::reversed;
    open_ = io::with_geometry(open_, g);
    scan_ = resolved.scan.with(open_.acquisition.geometry, open_.acquisition.orbit).with(Corrections());
  }

  [[nodiscard]] AxisScreen screen(const Context& context) const {
    const bool with_tilt = open_.left_open.axis_tilt;
    AxisScreen found = *scan_.cache().get("axis screen", fmt::format("{} {}", scan_.fingerprint(), with_tilt),
                                          context, [&](const Context& own) {
                                            own.begin_measuring("the geometry", screen_axis_bytes(scan_));
                                            return screen_axis(scan_, with_tilt, own);
                                          });
    if (reversed_ && found.direction != Direction::undecided)
      found.direction = found.direction == Direction::reversed ? Direction::confirmed : Direction::reversed;
    return found;
  }

  /// Gives the geometry with the axis where the screen has found it, and the angles as the scan states them.
  [[nodiscard]] Geometry geometry_for(const AxisScreen& screen) const {
    Geometry geometry = scan_.geometry();
    change_axis(geometry, scan_.orbit(),
                {screen.columns ? screen.columns->value : screen.rough_columns.value_or(0)});
    if (reversed_) reverse_rotation(geometry, scan_.orbit());
    return geometry;
  }

  [[nodiscard]] GeometryFindings search(bool with_tilt, const Context& context) const {
    return measure_axis(open_, scan_, {.column = true, .tilt = with_tilt, .quick = true}, context);
  }

  /// Turns a change of the axis on the detector into the value of the key that places it.
  [[nodiscard]] Measured column_at(Measured change) const {
    const Measured in_key = in_stated_columns(open_, change);
    return {rounded(stated_column(open_) + in_key.value, 3), in_key.deviation};
  }

  static double stated_column(const io::OpenScan& scan) {
    const io::GeometrySettings& g = scan.settings.geometry;
    return g.per_view() ? g.detector_shift_px.value[scan.across_the_axis()]
                        : g.axis_column_px.value_or(OrAuto<double>{}).value;
  }

 private:
  io::OpenScan open_;
  Scan scan_;
  bool reversed_ = false;
};

void contradict(Resolved& resolved, std::string cause, std::string remedy) {
  if (!resolved.contradiction) resolved.contradiction.emplace(std::move(cause), std::move(remedy));
}

/// Scanners turn through round arcs, with or without a last view that closes them.
double likeliest_step(double step, Index views) {
  double likeliest = with_digits(step, 4);
  double least_miss = 0.004;
  for (const double round_deg : {180, 5}) {
    for (const auto steps : {static_cast<double>(views), static_cast<double>(views - 1)}) {
      const double fitting = round_deg * std::round(step * steps / round_deg) / steps;
      // Of the two counts, the one that gives a rounder step is likelier.
      const double miss =
          std::abs(fitting / step - 1) / (with_digits(fitting, 3) == with_digits(fitting, 9) ? 3 : 1);
      if (miss < least_miss) std::tie(likeliest, least_miss) = std::pair(with_digits(fitting, 9), miss);
    }
    if (least_miss < 0.004) break;
  }
  return likeliest;
}

/// Half a turn of a parallel beam has no opposite rays to show its step, but its ends meet.
bool is_half_turn(const Resolved& resolved, const AxisScreen& screen, const Context& context) {
  io::GeometrySettings g = resolved.open.settings.geometry;
  if (!g.is_parallel() || !g.angle_step_deg || screen.turning_score > 0.95) return false;
  *g.angle_step_deg /= 2;
  const Acquisition halved = io::with_geometry(resolved.open, g).acquisition;
  return ends_are_mirrored(resolved.scan.with(halved.geometry, halved.orbit), context);
}

/// Opposite views may also agree by chance, as those of tilted layers or of a rising piston do.
bool agree_by_chance(const Resolved& resolved, double angle_factor, const Context& context) {
  io::GeometrySettings g = resolved.open.settings.geometry;
  if (!g.angle_step_deg) return false;
  const Acquisition few = reduce_scan(resolved.scan.with(Corrections()), {15, {48, 48}}, context).scan;
  std::vector<Raster> views(few.geometry.view_count());
  for (Index view = 0; view < std::ssize(views); ++view)
    views[view] = {few.geometry.size, read_floats(*few.projections, view, {0, few.geometry.size.rows})};
  if (changes_as_a_round_body(views)) return true;
  *g.angle_step_deg *= angle_factor;
  Resolved other = resolved;
  set_geometry(other, io::with_geometry(resolved.open, g));
  const double scaled = fit_upright(other, SampleStays::nearly, 0, context).left.changes;
  const double stated = fit_upright(resolved, SampleStays::nearly, 0, context).left.changes;
  return stated < 0.8 * scaled;
}

void check_direction(Resolved& resolved, const AxisScreen& screen, const Context& context) {
  if (screen.direction != Direction::reversed) return;
  const io::ScanSettings& settings = resolved.open.settings;
  const io::GeometrySettings& g = settings.geometry;
  std::string remedy =
      fmt::format("geometry.direction={}", g.direction == io::Turning::reversed ? "given" : "reversed");
  if (g.angle_step_deg && g.first_angle_deg == 0.0)
    remedy = fmt::format("geometry.angle_step_deg={}", -*g.angle_step_deg);
  if (g.per_view()) remedy = fmt::format("projections.flip_columns={}", !settings.projections.flip_columns);
  if (!screen.direction_is_certain) {
    context.warn(
        fmt::format("the projections fit the other direction of rotation a little better. If edges come out "
                    "doubled, set {}",
                    remedy));
    return;
  }
  contradict(
      resolved,
      fmt::format(
          "the sample turns in the other direction than the geometry says. Mirrored images would look the "
          "same; if they are, change projections.flip_columns instead, or the volume is mirrored too{}",
          path_of(resolved.scan.geometry(), resolved.scan.orbit()) == Path::laminography
              ? ". So would the wrong sign of geometry.axis_lean_deg"
              : ""),
      remedy);
}

void check_feed(Resolved& resolved, Measured found) {
  const auto& stated = resolved.open.settings.geometry.feed_per_turn_mm;
  // A wrong sign is much likelier than a wrong size.
  const bool mirrored = stated && std::abs(found.value + stated->value) <
                                      std::max(4 * found.deviation, 0.01 * std::abs(found.value));
  contradict(resolved,
             fmt::format("the projections fit a helix with another feed than the geometry's: {} mm a turn. "
                         "It is positive if "
                         "the sample sinks",
                         describe_measured(found)),
             resolved.open.settings.geometry.per_view()
                 ? ""
                 : fmt::format("geometry.feed_per_turn_mm={:.5g}", mirrored ? -stated->value : found.value));
}

void check_column(Resolved& resolved, Measured found, const Context& context) {
  const io::OpenScan& scan = resolved.open;
  const double stated = CentredScan::stated_column(scan);
  const double miss = (std::abs(found.value - stated) - 4 * found.deviation) /
                      static_cast<double>(scan.settings.projections.bin);
  if (miss < kDoubtfulAxisPx) return;
  const bool per_view = scan.settings.geometry.per_view();
  const std::string key = per_view ? "geometry.detector_shift_px" : "geometry.axis_column_px";
  io::Shift shift = scan.settings.geometry.detector_shift_px.value;
  shift[scan.across_the_axis()] = found.value;
  const std::string remedy = fmt::format(
      "{}={}", key, per_view ? fmt::format("[{}]", fmt::join(shift, ",")) : fmt::to_string(found.value));
  const std::string cause =
      fmt::format("{} is {:g}, but the projections show {}", key, stated, describe_measured(found));
  const double offset = found.value - static_cast<double>(scan.size.columns - 1) / 2;
  const bool is_offset = !per_view && std::abs(std::abs(offset) - std::abs(stated)) < kWrongAxisPx;
  if (miss < kWrongAxisPx) {
    context.warn(cause + ". If the volume is blurred, change it to that");
  } else {
    contradict(resolved,
               cause + (is_offset ? ". The key counts from the left edge, not from the middle" : ""), remedy);
  }
}

/// Sets a key that was left open, unless its plain value is as good.
void settle(Resolved& resolved, const std::string& key, double plain, Measured found, double tolerance) {
  if (std::abs(found.value - plain) <= std::max(4 * found.deviation, tolerance)) return;
  resolved.findings.push_back(
      {Finding::Kind::measured, "geometry." + key, fmt::format("{:g}", plain), describe_measured(found)});
  GeometryFindings measured;
  measured.items.push_back({key, found});
  set_geometry(resolved, with_findings(resolved.open, measured));
}

void settle_tilt(Resolved& resolved, Measured tilt) {
  if (tilt.deviation > kSureTiltDeg && std::abs(tilt.value) < 8 * tilt.deviation) return;
  const auto rows = static_cast<double>(resolved.scan.geometry().size.rows);
  settle(resolved, "axis_tilt_deg", 0, {rounded(tilt.value, 3), tilt.deviation},
         degrees(2 * kPlainTiltPx / rows));
}

/// Measures the column and the tilt if they were left open, and checks a column that was stated.
void settle_axis(Resolved& resolved, const CentredScan& centred, const AxisScreen& screen,
                 AxisRequest measured, const Context& context) {
  const io::LeftOpen open = resolved.open.left_open;
  const double stated = CentredScan::stated_column(resolved.open);
  const auto bin = static_cast<double>(resolved.open.settings.projections.bin);
  const ImageSize size = resolved.scan.geometry().size;
  std::optional<Measured> column;
  if (screen.columns) column = centred.column_at(*screen.columns);
  bool doubtful = !column && open.axis_column && screen.sample_moves;
  if (!column && screen.rough_columns && !measured.column) {
    const double miss = std::abs(centred.column_at({*screen.rough_columns, 0}).value - stated) / bin;
    doubtful = open.axis_column || miss > kWrongAxisPx + static_cast<double>(size.columns) / 100;
  }
  const bool with_tilt = open.axis_tilt && (screen.seems_tilted || doubtful);
  std::optional<Measured> tilt = screen.tilt_deg;
  if (doubtful || with_tilt) {
    const GeometryFindings found = centred.search(with_tilt, context);
    if (found.items.front().found) column = found.items.front().found;
    if (with_tilt && found.items.back().found) tilt = found.items.back().found;
  }
  if (tilt) settle_tilt(resolved, *tilt);
  if (!column && open.axis_column && screen.sample_moves) {
    context.warn(
        fmt::format("the axis could not be measured, and is taken to be at column {:g}. If edges come out "
                    "doubled, find geometry.axis_column_px with a sweep",
                    stated));
  }
  if (!column || measured.column) return;
  const double by_motion = kShiftPerWander * screen.wander_px;
  if (open.axis_column) {
    settle(resolved, "axis_column_px", stated, *column,
           std::clamp(by_motion, kPlainAxisPx, kDoubtfulAxisPx) * bin);
  } else if (std::abs(column->value - stated) > (by_motion + kDoubtfulAxisPx) * bin) {
    check_column(resolved, *column, context);
  }
}

}  // namespace

UprightFit fit_upright(const Resolved& resolved, SampleStays stays, double enough, const Context& context) {
  if (!can_be_screened(resolved)) return {};
  const CentredScan centred(resolved);
  const AxisScreen screen = centred.screen(context);
  const Scan stated = resolved.scan.with(Corrections());
  const Scan measured = stated.with(centred.geometry_for(screen), stated.orbit());
  Acquisition small = reduce_scan(stated, kTrialFitLimits, context).scan;
  std::vector<Geometry> places{thinned_and_binned(measured, kTrialFitLimits).geometry()};
  // An axis that was measured in the wrong images may be anywhere.
  if (norm(places.front().views.front().center - small.geometry.views.front().center) >
      0.2 * small.geometry.views.front().pixel_mm()[0])
    places.push_back(small.geometry);
  const bool reversed_first = screen.direction == Direction::reversed;
  UprightFit best{{HUGE_VAL, HUGE_VAL}};
  for (const bool reversed : {reversed_first, !reversed_first}) {
    for (const Geometry& place : places) {
      small.geometry = place;
      if (reversed) reverse_rotation(small.geometry, small.orbit);
      const Unexplained left = fit_trial_volume(small, stays, context);
      if (left.changes < best.left.changes)
        best = {left, reversed ? Direction::reversed : Direction::confirmed};
      if (screen.direction != Direction::undecided) best.direction = screen.direction;
      if (best.left.changes < enough) return best;
    }
  }
  return best;
}

void inspect_angles(Resolved& resolved, const Context& context) {
  if (!can_be_screened(resolved)) return;
  AxisScreen screen = CentredScan(resolved).screen(context);
  const io::GeometrySettings& g = resolved.open.settings.geometry;
  if (!screen.angle_factor && is_half_turn(resolved, screen, context)) screen.angle_factor = 0.5;
  if (screen.angle_factor && g.angle_step_deg && !agree_by_chance(resolved, *screen.angle_factor, context)) {
    const auto views = static_cast<double>(resolved.open.views);
    const double step = likeliest_step(*g.angle_step_deg * *screen.angle_factor, resolved.open.views);
    contradict(
        resolved,
        fmt::format(
            "the angles step by {:.5g} degrees, but opposite views agree only with a step of {:.5g}, which "
            "makes an arc of {:.4g} from these {} images. If some have yet to be copied, wait for them",
            std::abs(*g.angle_step_deg), std::abs(step), std::abs(step) * views, views),
        g.direction == io::Turning::automatic && !io::seems_closed(resolved.open.views)
            ? fmt::format("geometry.arc_deg={:.6g}", std::abs(step) * views)
            : fmt::format("geometry.angle_step_deg={}", step));
  } else if (g.direction == io::Turning::automatic && screen.direction != Direction::undecided) {
    io::GeometrySettings turned = g;
    const bool reversed = screen.direction == Direction::reversed;
    turned.direction = reversed ? io::Turning::reversed : io::Turning::given;
    resolved.findings.push_back(
        {Finding::Kind::measured, "geometry.direction", "auto", reversed ? "reversed" : "given"});
    resolved.geometry = {{}, screen.direction, turned.direction, "opposite rays", {}};
    set_geometry(resolved, io::with_geometry(resolved.open, turned));
  }
}

void inspect_axis(Resolved& resolved, AxisRequest measured, const Context& context) {
  if (!can_be_screened(resolved)) return;
  const CentredScan centred(resolved);
  const AxisScreen screen = centred.screen(context);
  if (screen.angle_factor && resolved.contradiction) return;
  if (screen.feed_mm && !measured.feed && !resolved.open.settings.frames.views) {
    // The search sees nothing of a feed that is too fast for the detector.
    if (Fdk(FdkOptions{}).can_reconstruct(resolved.scan)) check_feed(resolved, *screen.feed_mm);
    return;
  }
  if (!measured.direction) check_direction(resolved, screen, context);

  settle_axis(resolved, centred, screen, measured, context);
}

}  // namespace recon::app
