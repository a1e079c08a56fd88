#include "recon/projections/survey.hpp"

#include <numeric>

namespace recon {
namespace {

constexpr Index kSampledViews = 7;
/// A pixel is dead if its gain is below this share of a well-lit pixel's.
constexpr float kDeadGain = 0.02F;

std::vector<float> read_image(const ProjectionSource& source, Index view) {
  const SourceInfo& info = source.info();
  return with_pixel_type(info.type, [&]<class Pixel>(Pixel) {
    std::vector<Pixel> pixels(info.size.pixels());
    source.read(view, {0, info.size.rows}, std::as_writable_bytes(std::span(pixels)));
    return std::vector<float>(pixels.begin(), pixels.end());
  });
}

std::vector<float> mean_image(const ProjectionSource& source, const std::stop_token& stop) {
  std::vector<float> mean = read_image(source, 0);
  for (Index view = 1; view < source.info().views; ++view) {
    throw_if_stopped(stop);
    const std::vector<float> image = read_image(source, view);
    for (std::size_t n = 0; n < mean.size(); ++n)
      mean[n] += (image[n] - mean[n]) / static_cast<float>(view + 1);
  }
  return mean;
}

/// Of the finite values; 0 if there is none.
float quantile(std::vector<float> values, double share) {
  std::erase_if(values, [](float value) { return !std::isfinite(value); });
  if (values.empty()) return 0;
  const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

/// The level of the brightest plateau. Runs of pixels are averaged first, or noise would raise it.
float air_level(const std::vector<float>& image, Index columns) {
  const Index run = std::clamp<Index>(columns / 16, 1, 16);
  std::vector<float> means;
  for (auto row = image.begin(); row != image.end(); row += columns) {
    for (Index first = 0; first + run <= columns; first += run) {
      means.push_back(std::accumulate(row + first, row + first + run, 0.0F) / static_cast<float>(run));
    }
  }
  const float brightest = quantile(means, 0.995);
  std::erase_if(means, [&](float mean) { return mean < 0.93F * brightest; });
  return quantile(std::move(means), 0.5);
}

/// The air level of a few views, at unit exposure, above the dark, and in units of the gain if that is known.
float sampled_air_level(const ProjectionSource& source, const Survey& known, const std::stop_token& stop) {
  const Index samples = std::min(kSampledViews, source.info().views);
  std::vector<float> levels;
  for (Index sample = 0; sample < samples; ++sample) {
    throw_if_stopped(stop);
    const Index view = (2 * sample + 1) * source.info().views / (2 * samples);
    std::vector<float> image = read_image(source, view);
    for (std::size_t n = 0; n < known.dark.size(); ++n) image[n] -= known.dark[n];
    for (std::size_t n = 0; n < known.inverse_gain.size(); ++n) image[n] *= known.inverse_gain[n];
    levels.push_back(air_level(image, source.info().size.columns) * known.inverse_exposure[view]);
  }
  return quantile(std::move(levels), 0.5);
}

/// Sets the gain map from the open beam's raw values, and returns a well-lit pixel's gain.
float set_gains(Survey& result, std::vector<float> open_beam) {
  result.dark.resize(open_beam.size());
  for (std::size_t n = 0; n < open_beam.size(); ++n) open_beam[n] -= result.dark[n];
  const float well_lit = quantile(open_beam, 0.9);
  for (float& gain : open_beam) {
    const bool alive = std::isfinite(gain) && gain > kDeadGain * well_lit;
    gain = alive ? 1 / gain : 0;
    result.dead_pixels += alive ? 0 : 1;
  }
  result.inverse_gain = std::move(open_beam);
  return well_lit;
}

double measure_white_level(const Acquisition& scan, Survey& result, const std::stop_token& stop) {
  const float air = sampled_air_level(*scan.projections, result, stop);
  if (!(air > 0)) {
    throw InputError(
        "the projections hold no signal above the dark level. Check projections.files; if the images are "
        "already logarithms, set projections.values = \"line_integral\"");
  }
  const double level = air + quantile(result.dark, 0.5);
  result.warnings.push_back(fmt::format(
      "with no flat and no white_level, the white level was measured from the air: {:.6g}. If the sample "
      "fills "
      "the detector, or the images are line integrals, set projections.white_level or projections.values",
      level));
  return level;
}

void check_air(const Acquisition& scan, Survey& result, const std::stop_token& stop) {
  float transmission = sampled_air_level(*scan.projections, result, stop);
  if (result.inverse_gain.empty()) transmission *= result.response.inverse_white;
  if (transmission > 0.25F && transmission < 1.25F) return;
  result.warnings.push_back(
      fmt::format("the brightest part of the projections is {:.3g} times the {}, where air would give 1. "
                  "Unless the sample "
                  "explains that, the attenuation values are offset",
                  transmission, scan.flats ? "flat" : "white_level"));
}

}  // namespace

DetectorResponse Survey::response_with(const float* dark_map, const float* inverse_gain_map) const {
  DetectorResponse mapped = response;
  if (!dark.empty()) {
    mapped.dark = dark_map;
    mapped.inverse_gain = inverse_gain_map;
  }
  return mapped;
}

Index survey_map_bytes(const Acquisition& scan) {
  return scan.flats || scan.darks ? 2 * kFloatBytes * scan.geometry.size.pixels() : 0;
}

Survey survey(const Acquisition& scan, const std::stop_token& stop) {
  const SourceInfo& info = scan.projections->info();
  Survey result;
  result.response = {.columns = static_cast<int>(info.size.columns),
                     .rows = static_cast<int>(info.size.rows),
                     .intensities = scan.values == Values::intensity};
  result.inverse_exposure.assign(info.views, 1);
  if (!result.response.intensities) return result;

  std::ranges::transform(scan.exposure, result.inverse_exposure.begin(),
                         [](double exposure) { return static_cast<float>(1 / exposure); });
  if (scan.darks) result.dark = mean_image(*scan.darks, stop);

  float gain = 0;
  if (scan.flats) {
    gain = set_gains(result, mean_image(*scan.flats, stop));
  } else {
    result.white_level = scan.white_level ? *scan.white_level : measure_white_level(scan, result, stop);
    gain = static_cast<float>(*result.white_level);
    if (scan.darks) gain = set_gains(result, std::vector<float>(info.size.pixels(), gain));
  }
  if (!(gain > 0)) {
    throw InputError(
        "projections.{} is no brighter than the dark level. Check that flat and dark are not swapped",
        scan.flats ? "flat" : "white_level");
  }
  result.response.inverse_white = 1 / gain;
  result.response.least_signal = info.type == PixelType::uint16 ? 0.5F : 1e-6F * gain;

  if (scan.flats || scan.white_level) check_air(scan, result, stop);
  if (result.dead_pixels > 0) {
    result.warnings.push_back(
        fmt::format("{} dead detector pixels (no response to the open beam) are filled from their neighbours",
                    result.dead_pixels));
  }
  return result;
}

Warnings describe_repairs(const ProjectionSource& source, std::span<const FlawCount> flaws) {
  Warnings warnings;
  const auto describe = [&](unsigned int FlawCount::* kind, std::string_view what) {
    Index total = 0;
    for (const FlawCount& count : flaws) total += count.*kind;
    if (total == 0) return;
    const auto worst = std::ranges::max_element(flaws, {}, kind);
    warnings.push_back(fmt::format("{} pixels {} and were filled from their neighbours; most ({}) are in {}",
                                   total, what, (*worst).*kind, source.name(worst - flaws.begin())));
  };
  describe(&FlawCount::zero, "had no signal");
  describe(&FlawCount::not_finite, "were NaN or infinite");
  return warnings;
}

}  // namespace recon
