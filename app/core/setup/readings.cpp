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

io::Use choose_polarity(const Acquisition& scan, const Context& context) {
  context.begin_measuring("whether the images are negatives", polarity_bytes(scan));
  Acquisition inverted = scan;
  inverted.invert_negatives();
  const int lead = signs_of_intensities(inverted, context.stop) - signs_of_intensities(scan, context.stop);

  const char* verdict = lead == 0 ? "the projections cannot tell whether that is so. They are inverted"
                                  : "the projections bear that out, so they are inverted";
  context.warn(fmt::format(
      "the images are tagged as white at their least value, and {}: projections.min_is_white is \"{}\"",
      lead < 0 ? "yet the projections show plain intensities, so they are taken as stored" : verdict,
      lead < 0 ? "ignored" : "applied"));
  return lead < 0 ? io::Use::ignored : io::Use::applied;
}

io::Use choose_exposure_use(const Acquisition& scan, const Context& context) {
  context.begin_measuring("the exposures", exposure_bytes(scan));
  const bool follows = air_follows_exposures(scan, context);
  context.warn(
      follows ? "the air in the projections follows the exposures, so projections.exposure_use is \"applied\""
              : "no air in the projections follows the exposures, so the counts are taken as scaled already: "
                "projections.exposure_use is \"ignored\"");
  return follows ? io::Use::applied : io::Use::ignored;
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

io::Shift choose_shifts(const io::OpenScan& scan, const Context& context) {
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
  context.warn(fmt::format("{}, so geometry.shift_scale is [{:.4g}, {:.4g}]",
                           chosen == 0
                               ? "no other sign or size of the shifts fits the projections clearly better"
                               : "the shifts fit the projections clearly better with another sign or size",
                           across, along));
  return scales[chosen];
}

}  // namespace

void choose_readings(io::OpenScan& scan, MeasurementCache& cache, const Context& context) {
  io::ScanSettings settings = scan.settings;
  if (polarity_is_open(scan)) {
    settings.projections.min_is_white = *cache.get(
        "polarity", "", context, [&](const Context& own) { return choose_polarity(scan.acquisition, own); });
    scan = io::with_settings(scan, settings);
  }
  if (exposures_are_open(scan)) {
    settings.projections.exposure_use = *cache.get("exposures", "", context, [&](const Context& own) {
      return choose_exposure_use(scan.acquisition, own);
    });
    scan = io::with_settings(scan, settings);
  }
  if (scan.settings.geometry.shift_scale_is_open()) {
    const std::string inputs =
        fmt::format("{}{}", levelled_scan(scan).fingerprint(), settings.geometry.shift_binning.value_or(1));
    settings.geometry.shift_scale = OrAuto{
        *cache.get("shifts", inputs, context, [&](const Context& own) { return choose_shifts(scan, own); })};
    scan = io::with_settings(scan, settings);
  }
}

Index readings_bytes(const io::OpenScan& scan) {
  return std::max(
      {polarity_is_open(scan) ? polarity_bytes(scan.acquisition) : 0,
       exposures_are_open(scan) ? exposure_bytes(scan.acquisition) : 0,
       scan.settings.geometry.shift_scale_is_open() ? shift_scale_bytes(levelled_scan(scan)) : 0});
}

}  // namespace recon::app
