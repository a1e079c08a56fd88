#include "app/core/setup/take_up_images.hpp"

#include <fmt/ranges.h>

#include "app/core/setup/inspect_geometry.hpp"
#include "app/core/setup/inspect_images.hpp"
#include "io/scan/arrange.hpp"
#include "recon/analytic/trajectory.hpp"

namespace recon::app {
namespace {

/// A trial that leaves less than this share of the changes has explained the scan.
constexpr double kExplained = 0.02;
constexpr double kPoorlyExplained = 0.1;

/// Makes the engine's scan. Mends that differ give images that differ, so each set has a cache of its own.
void make_scan(Resolved& resolved, MeasurementCache& cache) {
  const io::ProjectionSettings& p = resolved.open.settings.projections;
  const auto own = cache.get(fmt::format("images turned by {}", p.rotate_deg),
                             fmt::format("{}", resolved.open.mends.air_levels), {},
                             [](const Context& /*context*/) { return std::make_shared<MeasurementCache>(); });
  resolved.scan = Scan(resolved.open.acquisition, resolved.open.settings.corrections, *own);
}

InspectedScan inspect(Resolved& resolved, MeasurementCache& cache, const Context& context) {
  InspectedScan inspected = inspect_images(resolved.open, cache, context);
  resolved.open = inspected.scan;
  resolved.contradiction = inspected.contradiction;
  std::ranges::copy(inspected.findings, back_inserter(resolved.findings));
  make_scan(resolved, cache);
  return inspected;
}

/// Most axes stand, so the turned images must fit clearly better. That takes more if a trial is likely to
/// mislead: a stage that rises and falls in each turn gives a swing, a piston gives a slide, and a wide disc
/// does not fit into the trial.
bool fits_turned(LyingSign sign, Unexplained upright, Unexplained turned) {
  if (sign == LyingSign::shadow) return true;  // A trial allows the negative densities that gave this sign.
  const bool may_mislead =
      sign == LyingSign::swing || (upright.cut_off && upright.changes < kPoorlyExplained);
  double share = may_mislead ? 0.1 : 0.5;
  if (sign == LyingSign::slide) share = 0.015;
  return turned.changes < std::min(share * upright.changes, 0.35) && turned.all < share * upright.all;
}

/// Gives the scan turned by a quarter, if a trial bears the sign out. Of the two such turns, one makes the
/// sample seem to spin the other way, so the direction chooses. `as_read` is the scan before its inspection.
std::optional<Resolved> stood_up(const Resolved& resolved, const Resolved& as_read, LyingSign sign,
                                 MeasurementCache& cache, const Context& context) {
  if (sign == LyingSign::none) return std::nullopt;
  // On other paths the sample does move up and down.
  const io::GeometrySettings& g = resolved.open.settings.geometry;
  const AxisRequest open = AxisRequest::of(g);
  if (g.per_view() || open.lean || open.feed ||
      !is_nearly_circular(resolved.scan.geometry(), resolved.scan.orbit()))
    return std::nullopt;
  const auto turned_by = [&](Index angle_deg) {
    Resolved turned = as_read;
    turned.open = io::with_images_turned(as_read.open, angle_deg);
    inspect(turned, cache, context);
    return turned;
  };
  const bool only_shifts = sign == LyingSign::swing || sign == LyingSign::slide;
  const SampleStays stays = only_shifts ? SampleStays::still : SampleStays::nearly;
  const Unexplained upright = fit_upright(resolved, stays, kExplained, context).left;
  // Once it is turned, a trial could explain almost any flicker.
  if (upright.changes < kExplained || (upright.flickers && sign != LyingSign::shadow)) return std::nullopt;
  Resolved turned = turned_by(90);
  // The wrong direction may explain the scan too, so both are tried in full.
  const UprightFit fit = fit_upright(turned, stays, 0, context);
  if (!fits_turned(sign, upright, fit.left)) {
    const double share = upright.changes < kPoorlyExplained ? 0.3 : 0.9;
    if (fit.left.changes < share * std::min(upright.changes, 1.0)) {
      context.warn(
          "the sample seems to move up and down the images, which are left as they are. If the axis runs "
          "along their rows, set projections.rotate_deg to 90 or 270");
    }
    return std::nullopt;
  }
  const bool reverses = fit.direction == Direction::reversed &&
                        as_read.open.settings.geometry.direction != io::Turning::automatic;
  return reverses ? turned_by(270) : turned;
}

}  // namespace

void take_up_images(Resolved& resolved, bool with_geometry, MeasurementCache& cache, const Context& context) {
  if (!resolved.open.settings.projections.inspect) {
    make_scan(resolved, cache);
    return;
  }
  const Resolved as_read = resolved;
  const InspectedScan found = inspect(resolved, cache, context);
  if (!with_geometry) return;
  std::optional<Resolved> turned = stood_up(resolved, as_read, found.lying_sign, cache, context);
  if (!turned) {
    if (found.if_upright) throw Contradiction(*found.if_upright);
    return;
  }
  const io::ProjectionSettings& given = as_read.open.settings.projections;
  const Index angle_deg = turned->open.settings.projections.rotate_deg;
  if (given.orientation() != Orientation{} || given.crop_px != std::array<Index, 4>{}) {
    resolved.contradiction.emplace(
        "the axis of rotation runs along the images' rows, and must run up their columns",
        fmt::format("projections.rotate_deg={}", angle_deg));
    return;
  }
  resolved = std::move(*turned);
  resolved.findings.insert(resolved.findings.begin(), {Finding::Kind::measured, "projections.rotate_deg", "0",
                                                       fmt::format("{}, to stand the axis up", angle_deg)});
}

}  // namespace recon::app
