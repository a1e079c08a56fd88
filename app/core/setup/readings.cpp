#include "app/core/setup/readings.hpp"

#include "recon/calibration/readings/exposure.hpp"
#include "recon/calibration/readings/polarity.hpp"
#include "recon/calibration/readings/shift_scale.hpp"

namespace recon::app {
namespace {

bool polarity_is_open(const io::OpenScan& scan) {
  return scan.settings.projections.min_is_white == io::Use::automatic && scan.acquisition.has_negatives();
}

bool exposures_are_open(const io::OpenScan& scan) {
  return scan.settings.projections.exposure_use == io::Use::automatic && !scan.acquisition.exposure.empty();
}

Index exposure_bytes(const Acquisition& scan) {
  const ScanOutline outline = Scan(scan).outline();
  return outline.kept_bytes + outline.least_bytes + outline.images.resident_bytes;
}

/// A reading is the value for a key that was "auto", and the words for it.
template <class Value>
struct Reading {
  Value value;
  std::string words;
};

Reading<io::Use> choose_polarity(const Acquisition& scan, const Context& context) {
  context.begin_measuring("whether the images are negatives", polarity_bytes(scan));
  Acquisition inverted = scan;
  inverted.invert_negatives();
  const int lead =
      signs_of_intensities(inverted, context.stop).sum() - signs_of_intensities(scan, context.stop).sum();

  if (lead < 0) return {io::Use::ignored, "ignored, since the projections show plain intensities"};
  if (lead > 0) return {io::Use::applied, "applied, since the projections bear the tag out"};
  context.warn(
      "the images are tagged as white at their least value, and the projections cannot tell whether that is "
      "so. They "
      "are inverted. If the sample is bright in the result's projections, set projections.min_is_white = "
      "\"ignored\"");
  return {io::Use::applied, "applied, as the images are tagged"};
}

Reading<io::Use> choose_exposure_use(const Acquisition& scan, const Context& context) {
  context.begin_measuring("the exposures", exposure_bytes(scan));
  if (air_follows_exposures(scan, context))
    return {io::Use::applied, "applied, since the air follows the exposures"};
  return {io::Use::ignored, "ignored, since no air follows the exposures"};
}

/// Returns the candidate scales, the likeliest first.
std::vector<io::Shift> shift_scales_for(Index binning) {
  std::vector<io::Shift> scales;
  for (const double across : {1, -1}) {
    for (const double size : {1.0, 1 / static_cast<double>(binning)}) {
      for (const double along : {1, -1}) scales.push_back({across * size, along * size});
    }
  }
  return scales;
}

Scan levelled_scan(const io::OpenScan& scan) {
  return Scan(scan.acquisition, scan.settings.corrections.only({Changes::levels}));
}

Reading<io::Shift> choose_shifts(const io::OpenScan& scan, const Context& context) {
  context.begin_measuring("the shifts", shift_scale_bytes(levelled_scan(scan)));
  io::GeometrySettings g = scan.settings.geometry;
  g.shift_scale = OrAuto{io::Shift{}};
  const io::OpenScan still = io::with_geometry(scan, g);

  // The images may have been turned, binned and thinned out since the table was read.
  const Geometry& moved = scan.acquisition.geometry;
  const Geometry& unmoved = still.acquisition.geometry;
  std::vector<ImageShift> shifts(moved.view_count());
  for (Index n = 0; n < moved.view_count(); ++n)
    shifts[n] = moved.locate(moved.views[n], unmoved.pixel(unmoved.views[n], 0, 0));
  const std::vector<io::Shift> scales = shift_scales_for(g.shift_binning.value_or(1));
  std::vector<ImageShift> upright = scales;
  if (scan.upright_turn.transpose) std::ranges::for_each(upright, std::ranges::reverse);

  const Index chosen = choose_shift_scale(levelled_scan(still), shifts, upright, context);
  const auto [across, along] = scales[chosen];
  return {scales[chosen], fmt::format("[{:.4g}, {:.4g}], since {}", across, along,
                                      chosen == 0 ? "no other sign or size fits clearly better"
                                                  : "that fits clearly better")};
}

}  // namespace

Findings choose_readings(io::OpenScan& scan, MeasurementCache& cache, const Context& context) {
  Findings findings;
  io::ScanSettings settings = scan.settings;
  const auto decide = [&](const char* key, const std::string& inputs, const auto& choose) {
    const auto reading = cache.get(key, inputs, context, choose);
    findings.push_back({Finding::Kind::measured, key, "auto", reading->words});
    return reading->value;
  };
  if (polarity_is_open(scan)) {
    settings.projections.min_is_white = decide("projections.min_is_white", "", [&](const Context& own) {
      return choose_polarity(scan.acquisition, own);
    });
    scan = io::with_settings(scan, settings);
  }
  if (exposures_are_open(scan)) {
    settings.projections.exposure_use = decide("projections.exposure_use", "", [&](const Context& own) {
      return choose_exposure_use(scan.acquisition, own);
    });
    scan = io::with_settings(scan, settings);
  }
  if (scan.settings.geometry.shift_scale_is_open()) {
    const std::string inputs =
        fmt::format("{}{}", levelled_scan(scan).fingerprint(), settings.geometry.shift_binning.value_or(1));
    settings.geometry.shift_scale = OrAuto{
        decide("geometry.shift_scale", inputs, [&](const Context& own) { return choose_shifts(scan, own); })};
    scan = io::with_settings(scan, settings);
  }
  return findings;
}

Index readings_bytes(const io::OpenScan& scan) {
  return std::max(
      {polarity_is_open(scan) ? polarity_bytes(scan.acquisition) : 0,
       exposures_are_open(scan) ? exposure_bytes(scan.acquisition) : 0,
       scan.settings.geometry.shift_scale_is_open() ? shift_scale_bytes(levelled_scan(scan)) : 0});
}

}  // namespace recon::app
