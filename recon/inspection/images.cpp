#include "recon/inspection/images.hpp"

#include "recon/calibration/readings/polarity.hpp"
#include "recon/core/math.hpp"
#include "recon/core/quantile.hpp"
#include "recon/geometry/helix.hpp"
#include "recon/inspection/air_in_sight.hpp"
#include "recon/inspection/border.hpp"
#include "recon/inspection/defects.hpp"
#include "recon/inspection/frames.hpp"
#include "recon/inspection/pixel_values.hpp"
#include "recon/inspection/references.hpp"

namespace recon {
namespace {

/// The air is left as it is within this share of the open beam. Scatter alone moves it nearly as far.
constexpr float kPlainAir = 0.01F;

/// Marked pixels are mended with the others, so that binning keeps their repair too.
void take_marked_pixels_for_dead(const Acquisition& scan, Extremes& pixels) {
  if (!scan.bad_pixels) return;
  const std::vector<float> marks = read_floats(*scan.bad_pixels, 0, {0, pixels.most.size.rows});
  if (2 * std::ranges::count(marks, 0.0F) < std::ssize(marks)) return;
  if (pixels.open_beam.empty()) pixels.open_beam = {pixels.most.size, std::vector(marks.size(), 1.0F)};
  for (std::size_t n = 0; n < marks.size(); ++n) {
    if (marks[n] != 0) pixels.open_beam.values[n] = 0;
  }
}

Acquisition transposed(Acquisition scan) {
  scan.reorient({.transpose = true});
  return scan;
}

double white_level_of(const Scan& scan, const Thumbnails& small, const AirInSight& air) {
  if (air.plateaus.empty()) {
    throw Contradiction(
        "the sample fills the detector in every view, so the open beam cannot be measured. Give images of it "
        "as projections.flat, or its pixel value as projections.white_level");
  }
  if (2 * std::ssize(air.plateaus) > air.views) return scan.calibration().white_level.value_or(0);
  return median(air.plateaus) + median(small.dark.values);
}

/// Returns the band's levels if they drift, and if the whole views bear that out. A band may hold no air at
/// all.
std::vector<float> drifting_levels(AirLevels followed, const AirInSight& air) {
  std::vector<float>& levels = followed.levels;
  if (levels.empty() || !air.round_a_sample || 10 * followed.hidden >= std::ssize(levels)) return {};
  const auto [least, most] = std::ranges::minmax(levels);
  const float range = (most - least) / median(levels);
  std::vector<float> ratios(air.plateaus.size());
  for (std::size_t n = 0; n < air.plateaus.size(); ++n)
    ratios[n] = air.plateaus[n] / levels[air.plateau_views[n]];
  const float ratio = median(ratios);
  const float disagreement = (quantile(ratios, 0.93) - quantile(ratios, 0.07)) / ratio;
  // A plateau that is part of the sample changes a little as that turns, and the more if it is uneven.
  const float own_change = air.is_open_beam ? 0 : 3 * air.unevenness;
  if (range < kPlainAir + 10 * followed.noise + own_change ||
      disagreement > std::min(range / 3, 0.02F) + 4 * followed.noise)
    return {};
  for (float& level : levels) level *= ratio / (air.is_open_beam ? 1 : std::min(ratio * most, 1.0F));
  return levels;
}

/// Returns the air's level for each view, or nothing if it is where it should be or is not certain.
std::vector<float> steady_levels(const AirInSight& air, Index views) {
  const float usual = median(air.plateaus);
  // A wide plate is a plateau too, but one that changes as it turns.
  const bool steady = quantile(air.plateaus, 0.9) < 1.03F * quantile(air.plateaus, 0.1);
  const bool certain = usual > 1 ? 2 * std::ssize(air.plateaus) > air.views : air.is_open_beam && steady;
  const bool offset = std::abs(math::log(usual)) > kPlainAir + 3 * air.unevenness;
  return certain && offset ? std::vector(views, usual) : std::vector<float>{};
}

Finding describe_levels(const std::vector<float>& levels, const char* reference) {
  const auto [least, most] = std::ranges::minmax(levels);
  return {Finding::Kind::mended, least < most ? "drift of the source" : "level of the air",
          least < most ? fmt::format("{:.3f} to {:.3f} of the {}", least, most, reference)
                       : fmt::format("{:.3f} of the {}", most, reference),
          "1 in every view"};
}

}  // namespace

ImageInspection inspect_images(const Acquisition& scan, bool with_drift, const Context& context) {
  ImageInspection found;
  Mends& mends = found.mends;
  found.findings = find_bad_references(scan, mends, context);
  Extremes pixels = read_extremes(mended(scan, mends), context);
  if (scan.values == Values::intensity) found.border = find_dark_border(pixels);
  if (found.border.applied_to(pixels.most.size) != pixels.most.size) return found;
  take_marked_pixels_for_dead(scan, pixels);
  mends.defects = find_defects(std::move(pixels));
  // If most pixels seem dead, the references are wrong, and the flat field says how.
  if (2 * mends.defect_count() > scan.projections->info().size.pixels()) mends.defects.clear();
  if (!mends.defects.empty()) {
    found.findings.push_back({Finding::Kind::mended, "stuck or dead pixels",
                              fmt::to_string(mends.defect_count()), "filled from their neighbours"});
  }

  Acquisition sound = mended(scan, mends);
  Thumbnails small = read_thumbnails(sound, context);
  const std::vector<double> angles = unwrapped_angles(scan.geometry, scan.orbit);
  found.lying_sign = find_lying_sign(small, angles);
  try {
    check_pixel_values(sound, small, context);
  } catch (const Contradiction& contradiction) {
    // The air is looked for to both sides of the axis.
    if (found.lying_sign == LyingSign::none) throw;
    check_pixel_values(transposed(sound), small, context);
    found.if_upright = contradiction;
  }
  if (scan.values == Values::intensity && !scan.flats && !scan.white_level) {
    const double level =
        white_level_of(Scan(sound).flat_fielded(context.muted()), small, look_for_air(small));
    found.white_level = sound.white_level = small.white_level = level;
    found.findings.push_back(
        {Finding::Kind::measured, "projections.white_level", "not given", fmt::format("{:.6g}", level)});
    found.lying_sign = find_lying_sign(small, angles);  // A shadow could not be judged without the level.
  }

  const Scan flat_fielded = Scan(sound).flat_fielded(context.muted());
  const Context spare = context.reserving(flat_fielded.outline().kept_bytes);
  // The middle band shows the sample. If it shows enough air too, one visit to each view will do.
  std::vector<Range> bands{band_with_air(flat_fielded, 0.15, spare)};
  if (const Range middle = middle_band(sound.projections->info().size.rows); middle != bands.front())
    bands.push_back(middle);
  std::vector<Blocks> views = read_bands(flat_fielded, bands, spare);
  if (scan.values == Values::intensity)
    found.without_beam = find_views_without_beam(*sound.projections, views);
  if (!found.without_beam.empty()) return found;
  found.stray_views = find_stray_views(views);
  found.doubled_views = find_doubled_views(*sound.projections, views);

  if (scan.values == Values::line_integral) return found;
  for (Blocks& view : views) view.resize(view.size() / bands.size());
  const AirInSight air = look_for_air(small);
  if (with_drift) mends.air_levels = drifting_levels(follow_air(views), air);
  if (with_drift && mends.air_levels.empty() && air.round_a_sample &&
      std::ranges::max(air.plateaus) > (1 + kPlainAir) * std::ranges::min(air.plateaus)) {
    const std::array clearest{band_with_air(flat_fielded, 1, spare)};
    mends.air_levels = drifting_levels(follow_air(read_bands(flat_fielded, clearest, spare)), air);
  }
  if (mends.air_levels.empty()) mends.air_levels = steady_levels(air, std::ssize(views));
  if (!mends.air_levels.empty())
    found.findings.push_back(describe_levels(mends.air_levels, scan.flats ? "flat" : "white level"));
  return found;
}

Index inspect_images_bytes(const Acquisition& scan) {
  const SourceInfo& info = scan.projections->info();
  const ScanOutline outline = Scan(scan).outline();
  // Mending reads through one more view's worth of scratch.
  return info.view_bytes() + std::max({extremes_bytes(scan), thumbnails_bytes(info) + polarity_bytes(scan),
                                       thumbnails_bytes(info) + outline.kept_bytes + outline.least_bytes +
                                           info.resident_bytes + band_reading_bytes(info, 2, 1)});
}

}  // namespace recon
