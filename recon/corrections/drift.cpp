// This scales each view so that the air in it stays constant. The inspection does the same by itself, but
// only where the drift is large and certain.

#include "recon/core/quantile.hpp"
#include "recon/core/rounding.hpp"
#include "recon/inspection/air_in_sight.hpp"
#include "recon/inspection/air_levels.hpp"

namespace recon {
namespace {

/// The brightest part of a scan is no air if it is typically further than this factor from the open beam.
constexpr float kFarthestAir = 1.25F;

/// Gives what each view is to be divided by, or nothing if no air is seen.
std::vector<float> measure_air_levels(const Scan& scan, const Context& context) {
  const std::array band{band_with_air(scan, 1, context)};
  auto [levels, hidden, noise] = follow_air(read_bands(scan, band, context));
  const float usual = median(levels);
  if (!(usual < kFarthestAir && usual > 1 / kFarthestAir)) {
    context.warn(
        "corrections.drift was left out, since no part of the detector sees the open beam all through the "
        "scan. Check the flat or the white level, or give projections.flat_after or exposure_file");
    return {};
  }
  if (hidden > 0) {
    context.warn(fmt::format(
        "corrections.drift found no clear air in {} views, and took their level from their neighbours",
        hidden));
  }
  // What is steady may be a thin sample that fills the detector. Then the brightest views keep their level.
  const float brightest = quantile(levels, 0.9);
  if (brightest < 0.99F && !look_for_air(read_thumbnails(scan.acquisition(), context)).is_open_beam) {
    for (float& level : levels) level /= brightest;
  }
  return levels;
}

class Drift final : public Correction {
 public:
  Drift()
      : Correction({"drift",
                    "Drift",
                    Changes::levels,
                    {{"drift", "evens out the source's output, from the air in each view", false}},
                    true,
                    0.1}) {}

  void outline(const Scan& scan, int threads, ScanOutline& outline) const override {
    const SourceInfo& info = scan.acquisition().projections->info();
    outline.measures_within(std::max(band_reading_bytes(info, 1, 1), thumbnails_bytes(info)),
                            band_reading_bytes(info, 1, threads));
  }

  [[nodiscard]] Scan apply(const Scan& scan, const Context& context) const override {
    const auto measured = scan.cache().get("air levels", "", context, [&](const Context& own) {
      return Measurement{{measure_air_levels(scan.flat_fielded(own.muted()), own)}, {}};
    });
    const std::vector<float>& levels = measured->arrays.front();
    if (levels.empty()) return scan.noting(*this, {{"applied", false}});
    PixelCalibration calibration = scan.calibration();
    for (std::size_t view = 0; view < levels.size(); ++view)
      calibration.factors[view].inverse_exposure /= levels[view];
    const auto [least, most] = std::ranges::minmax(levels);
    return scan.with(calibration)
        .noting(*this, {{"applied", true},
                        {"least_air_level", rounded(least, 4)},
                        {"most_air_level", rounded(most, 4)}});
  }
};

}  // namespace

const Correction& drift_correction() {
  static const Drift correction;
  return correction;
}

}  // namespace recon
