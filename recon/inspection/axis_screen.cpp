#include "recon/inspection/axis_screen.hpp"

#include "recon/analytic/trajectory.hpp"
#include "recon/calibration/axis/axis.hpp"
#include "recon/calibration/axis/mean_image.hpp"
#include "recon/calibration/axis/opposite_rays.hpp"
#include "recon/calibration/axis/paths.hpp"
#include "recon/calibration/axis/seam.hpp"
#include "recon/calibration/reduced_scan.hpp"
#include "recon/core/math.hpp"
#include "recon/core/threads.hpp"
#include "recon/geometry/helix.hpp"
#include "recon/inspection/angle_factor.hpp"

namespace recon {
namespace {

constexpr Index kScreenedViews = 240;
constexpr Index kRoughColumns = 96;
constexpr Index kMatchedColumns = 384;
constexpr double kLeastRoughScore = 0.3;
/// The bands lie this far from the detector's middle, as a share of its height.
constexpr std::array kBandPlaces{-0.33, -0.17, 0.17, 0.33};
/// The wrong direction must leave this much more mismatch, as a mean of logarithms, to be certain.
constexpr double kCertainGain = 0.12;

struct BandMatch {
  double height_px = 0;
  RoughMatch rough;
  FineMatch fine;
  double turning_score = 0;
  Sinogram coarse;
  double coarse_offset = 0;
  double change = 0;  // This is the sum of squares of what changes from view to view.

  [[nodiscard]] const std::optional<Offset>& offset(Direction direction) const {
    return direction == Direction::reversed || !fine.given ? fine.other : fine.given;
  }
};

/// Matches on a binned copy, and gives the offsets in the sinogram's own columns.
FineMatch match_binned(const Sinogram& sinogram, double start, double window, const Context& context) {
  const Index factor = ceil_div(sinogram.columns, kMatchedColumns);
  const auto width = static_cast<double>(factor);
  FineMatch match = match_both_ways(factor > 1 ? sinogram.binned(factor) : sinogram, start / width,
                                    window / width + 1.5, context);
  for (std::optional<Offset>* offset : {&match.given, &match.other}) {
    if (*offset) *offset = Offset{(*offset)->columns * width, (*offset)->deviation * width};
  }
  match.wander *= width;
  return match;
}

/// With `closely`, the match ends at full resolution.
BandMatch match_band(const Scan& scan, Band band, bool closely, const Context& context) {
  const Sinogram sinogram = read_sinogram(scan, band, context);
  const Index factor = ceil_div(sinogram.columns, kRoughColumns);
  BandMatch match{band.height_px, {}, {}, 0, factor > 1 ? sinogram.binned(factor) : sinogram};
  match.rough = std::ranges::max(
      {search_opposites(match.coarse, false, context), search_opposites(match.coarse, true, context)}, {},
      &RoughMatch::score);
  match.coarse_offset = match.rough.offset;
  match.rough.offset *= static_cast<double>(factor);
  const Sinogram changes = changing_part(match.coarse);
  for (const double value : changes.values) match.change += value * value;
  for (const bool reversed : {false, true})
    match.turning_score =
        std::max(match.turning_score, best_opposites(changes, reversed, match.coarse_offset, 1).correlation);
  if (match.rough.score <= kLeastRoughScore) return match;
  match.fine = match_binned(sinogram, match.rough.offset, static_cast<double>(factor), context);
  if (const auto& near = match.offset(match.fine.direction);
      near && closely && sinogram.columns > kMatchedColumns) {
    const double window = 2 + static_cast<double>(sinogram.columns) / 1000;
    FineMatch close = match_both_ways(sinogram, near->columns, window, context);
    close.wander = std::max(close.wander, match.fine.wander);
    if (close.given || close.other) match.fine = std::move(close);
  }
  return match;
}

/// The slope is in columns for each row.
bool is_clear_lean(Measured slope, Index rows) {
  constexpr double kLeastEndShiftPx = 0.3;
  return std::abs(slope.value) >
         std::max(2.5 * slope.deviation, 2 * kLeastEndShiftPx / static_cast<double>(rows));
}

/// Returns whether the axis clearly lies at another column at the detector's top than at its bottom.
bool lean_shows_in(const std::vector<Offset>& offsets, Index rows) {
  if (offsets.size() < 3) return false;
  const OffsetLine line = fit_line(offsets, true, 3);
  double lever = 0;
  for (const Offset& offset : offsets) lever += math::pow(offset.height_px - line.middle_height_px, 2);
  const double deviation = line.deviation * std::sqrt(static_cast<double>(offsets.size()) / lever);
  return is_clear_lean({line.slope, deviation}, rows);
}

/// Where few rays have opposites, the bands miss a small tilt, since a round outline agrees with any.
bool lean_shows_by_trial(const Scan& scan, double columns, Direction direction, const Context& context) {
  const auto tilt = glimpse_tilt(scan, columns, direction == Direction::reversed, context);
  return tilt && is_clear_lean({radians(tilt->value), radians(tilt->deviation)}, scan.geometry().size.rows);
}

/// The groups of all bands vote together, since in any one of them most may see nothing.
void choose_direction(const std::vector<BandMatch>& bands, AxisScreen& screen) {
  std::vector<double> gains;
  for (const BandMatch& band : bands) {
    if (band.fine.given || band.fine.other) std::ranges::copy(band.fine.gains, back_inserter(gains));
  }
  if (gains.empty()) return;
  screen.direction = direction_from(gains);
  const auto disagrees = [&](const BandMatch& band) {
    return band.fine.direction != Direction::undecided && band.fine.direction != screen.direction;
  };
  screen.direction_is_certain =
      direction_from(gains, kCertainGain) != Direction::undecided && std::ranges::none_of(bands, disagrees);
}

/// Opposite rays are the same lines only near the plane of the source, so the nearest band that changes
/// decides.
std::optional<double> check_angles(const std::vector<BandMatch>& bands, const Context& context) {
  const double liveliest = std::ranges::max_element(bands, {}, &BandMatch::change)->change;
  const BandMatch& nearest = *std::ranges::min_element(bands, {}, [&](const BandMatch& band) {
    return std::pair(band.change < 0.1 * liveliest, std::abs(band.height_px));
  });
  if (!changes_smoothly(changing_part(nearest.coarse))) return std::nullopt;
  return find_angle_factor(nearest.coarse, nearest.coarse_offset, context);
}

/// The first band is the one nearest to the plane of the source.
std::vector<BandMatch> match_bands(const Scan& scan, const Context& context) {
  const Scan fewer = scan.flat_fielded(context.muted()).keeping_views(sparse_views(scan, kScreenedViews));
  const Index rows = scan.geometry().size.rows;
  const auto [top, bottom] = row_heights_px(fewer.acquisition());
  Band level = level_band(fewer.acquisition());
  level.rows = std::min<Index>(level.rows, 12);
  std::vector<Band> places{level};
  for (const double place : kBandPlaces) {
    if (rows >= 6 * level.rows)
      places.push_back({(top + bottom) / 2 + place * static_cast<double>(rows), level.rows});
  }
  std::vector<BandMatch> bands(places.size());
  const int at_once = std::min(reading_threads(fewer.images().info(), screen_axis_bytes(scan), context),
                               static_cast<int>(places.size()));
  Context each = context.with_spare(context.spare_bytes() / at_once);
  each.threads = static_cast<int>(ceil_div(context.threads, at_once));
  Threads(at_once).for_each(std::ssize(places),
                            [&](Index n) { bands[n] = match_band(fewer, places[n], n == 0, each); });
  return bands;
}

/// A full turn's mean view gives the axis and its tilt. Where few rays have opposites, a tilt is only
/// suspected.
void refine_axis(const Scan& scan, const std::vector<Offset>& offsets, bool with_tilt, AxisScreen& screen,
                 const Context& context) {
  const auto best_columns = [&] {
    return screen.columns ? screen.columns->value : screen.rough_columns.value_or(0);
  };
  const bool full_turn = has_mirrored_mean(scan);
  if (full_turn && (with_tilt || !screen.columns)) {
    if (const auto line = find_mirror_line(scan, {best_columns(), with_tilt}, context)) {
      if (with_tilt) screen.tilt_deg = line->tilt_deg;
      if (!screen.columns || line->columns.deviation < 2 * screen.columns->deviation)
        screen.columns = line->columns;
    }
  }
  const auto [columns, rows] = scan.geometry().size;
  const bool half_fan = std::abs(best_columns()) > static_cast<double>(columns) / 6;
  const bool settled =
      screen.tilt_deg && screen.tilt_deg->value != 0 && screen.tilt_deg->deviation < kSureTiltDeg;
  if (!with_tilt || settled || (full_turn && !half_fan)) return;
  screen.seems_tilted = (!full_turn && lean_shows_in(offsets, rows)) ||
                        lean_shows_by_trial(scan, best_columns(), screen.direction, context);
}

/// A circle of several turns may be a helix whose feed was left out.
bool may_be_helix(const Scan& scan) {
  const std::vector<double> angles = unwrapped_angles(scan.geometry(), scan.orbit());
  return std::abs(angles.back() - angles.front()) > 3 * kPi && scan.geometry().size.rows >= kLeastRowsForTilt;
}

}  // namespace

AxisScreen screen_axis(const Scan& scan, bool with_tilt, const Context& context) {
  AxisScreen screen;
  if (!is_nearly_circular(scan.geometry(), scan.orbit())) {
    // The searches on other paths are quick enough as they are.
    const AxisEstimate found = find_axis(scan, {.tilt = with_tilt}, context);
    screen.sample_moves = screen.direction_is_certain = true;
    screen.columns = found.columns;
    screen.tilt_deg = found.tilt_deg;
    screen.direction = found.direction;
    screen.feed_mm = found.feed_mm;
    return screen;
  }
  const std::vector<BandMatch> bands = match_bands(scan, context);
  choose_direction(bands, screen);
  std::vector<Offset> offsets;
  for (const BandMatch& band : bands) {
    screen.turning_score = std::max(screen.turning_score, band.turning_score);
    if (const auto& offset = band.offset(screen.direction))
      offsets.push_back({offset->columns, offset->deviation, band.height_px});
  }
  // Noise can fake a match in a band that has little detail.
  if (const auto& offset = bands.front().offset(screen.direction);
      offset && (bands.front().turning_score > 0.75 || offset->deviation < 0.05))
    screen.columns = {offset->columns, offset->deviation};
  screen.wander_px = bands.front().fine.wander;
  const BandMatch& clearest =
      *std::ranges::max_element(bands, {}, [](const BandMatch& band) { return band.rough.score; });
  if (clearest.rough.score > kLeastRoughScore) screen.rough_columns = clearest.rough.offset;

  if (const AxisEstimate seam = match_seam(scan, with_tilt, context); seam.columns) {
    screen.columns = seam.columns;
    screen.tilt_deg = seam.tilt_deg;
  } else if (screen.rough_columns) {
    refine_axis(scan, offsets, with_tilt, screen, context);
  }

  screen.sample_moves =
      changes_smoothly(changing_part(std::ranges::max_element(bands, {}, &BandMatch::change)->coarse));
  screen.angle_factor = check_angles(bands, context);
  if (!screen.angle_factor && may_be_helix(scan)) screen.feed_mm = find_helix_axis(scan, {}, context).feed_mm;
  return screen;
}

Index screen_axis_bytes(const Scan& scan) {
  if (const Path path = path_of(scan.geometry(), scan.orbit());
      path == Path::helix || path == Path::laminography)
    return find_axis_bytes(Scan(scan.acquisition()));
  // This is a sinogram, its smoothed copy, its table of pairs and a trial, and each band's binned copy.
  const SourceInfo& info = scan.acquisition().projections->info();
  const ScanOutline outline = Scan(scan.acquisition()).outline();
  const Index bands = outline.kept_bytes + outline.least_bytes + info.resident_bytes +
                      mirror_line_bytes(info) +
                      std::min(kScreenedViews, info.views) * 7 *
                          (info.size.columns + std::min(kRoughColumns, info.size.columns)) * kFloatBytes;
  return std::max({bands, glimpse_tilt_bytes(Scan(scan.acquisition())),
                   may_be_helix(scan) ? find_helix_axis_bytes(Scan(scan.acquisition())) : 0});
}

}  // namespace recon
