#include "recon/projections/flat_field.hpp"

#include <functional>
#include <numeric>

#include "recon/core/quantile.hpp"
#include "recon/core/threads.hpp"
#include "recon/projections/scan.hpp"

namespace recon {
namespace {

constexpr Index kSampledViews = 7;
/// A pixel is dead if its gain is below this share of a well-lit pixel's.
constexpr float kDeadGain = 0.02F;

/// A pixel may be stuck if it is this much brighter than those on both sides of it.
constexpr float kStuckExcess = 1.2F;

/// This is the flat field while it is being measured.
struct FlatField {
  DetectorMaps<std::vector<float>> maps;
  float inverse_white = 1;
  float least_signal = 0;
  std::optional<double> white_level;
  Index dead_pixels = 0;
  Warnings warnings;
};

ViewFactors factors_of(const Acquisition& scan, Index view) {
  return {scan.exposure.empty() ? 1 : static_cast<float>(1 / scan.exposure[view]),
          scan.moments.empty() ? 0 : static_cast<float>(scan.moments[view])};
}

std::vector<float> read_image(const ProjectionSource& source, Index view) {
  return read_floats(source, view, {0, source.info().size.rows});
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

/// Returns the level of the brightest plateau. Runs of pixels are averaged first, without their extremes, or
/// noise and hot pixels would raise it.
float air_level(const std::vector<float>& image, Index columns) {
  const Index run = std::min(std::clamp<Index>(columns / 16, 4, 16), columns);
  std::vector<float> means;
  for (auto row = image.begin(); row != image.end(); row += columns) {
    for (auto first = row; first - row + run <= columns; first += run) {
      const auto [low, high] = std::minmax_element(first, first + run);
      const float sum = std::accumulate(first, first + run, 0.0F);
      means.push_back(run > 2 ? (sum - *low - *high) / static_cast<float>(run - 2)
                              : sum / static_cast<float>(run));
    }
  }
  const float brightest = quantile(means, 0.98);
  std::erase_if(means, [&](float mean) { return std::abs(mean - brightest) > 0.07F * brightest; });
  return quantile(std::move(means), 0.5);
}

/// Takes the signal from the pixels that stand out in the flat, and have that same value in every sampled
/// view.
void silence_stuck_pixels(std::vector<float>& flat, const ProjectionSource& source,
                          const std::stop_token& stop) {
  const ImageSize size = source.info().size;
  const auto stands_out = [&](Index n, Index step, Index place, Index count) {
    const auto above = [&](Index side) {
      return !Range{0, count}.contains(place + side) || flat[n] > kStuckExcess * flat[n + side * step];
    };
    return count > 4 && above(-2) && above(2);
  };
  std::vector<Index> stuck;
  for (Index row = 0; row < size.rows; ++row) {
    for (Index column = 0, n = row * size.columns; column < size.columns; ++column, ++n) {
      if (stands_out(n, 1, column, size.columns) || stands_out(n, size.columns, row, size.rows))
        stuck.push_back(n);
    }
  }
  for (const Index view : spread_indices(source.info().views, kSampledViews)) {
    if (stuck.empty()) return;
    throw_if_stopped(stop);
    const std::vector<float> image = read_image(source, view);
    std::erase_if(stuck, [&](Index n) { return image[n] != flat[n]; });
  }
  for (const Index n : stuck) flat[n] = 0;
}

/// Gives the median over a few views.
float sampled_air_level(const Acquisition& scan, const FlatField& known, const Context& context) {
  const DetectorResponse detector{.inverse_white = known.inverse_white,
                                  .maps = known.maps.transformed([](const std::vector<float>& map) {
                                    return map.empty() ? nullptr : map.data();
                                  })};
  const SourceInfo& info = scan.projections->info();
  const std::vector<Index> views = spread_indices(info.views, kSampledViews);
  std::vector<float> levels(views.size());
  const Index image_bytes = info.size.pixels() * kFloatBytes;
  Threads(reading_threads(info, 2 * image_bytes, context.reserving(4 * image_bytes)))
      .for_each(std::ssize(views), [&](Index n) {
        throw_if_stopped(context.stop);
        levels[n] = air_transmission(*scan.projections, detector, factors_of(scan, views[n]), views[n]);
      });
  return quantile(std::move(levels), 0.5);
}

/// Sets the gain map from each pixel's response to the open beam, and returns a well-lit pixel's response.
float set_gains(FlatField& result, std::vector<float> open_beam) {
  const float well_lit = quantile(open_beam, 0.9);
  for (float& gain : open_beam) {
    const bool alive = std::isfinite(gain) && gain > kDeadGain * well_lit;
    gain = alive ? 1 / gain : 0;
    result.dead_pixels += alive ? 0 : 1;
  }
  result.maps.inverse_gain = std::move(open_beam);
  return well_lit;
}

double measure_white_level(const Acquisition& scan, FlatField& result, const Context& context) {
  const float air = sampled_air_level(scan, result, context);
  if (!(air > 0)) {
    throw InputError(
        "the projections hold no signal above the dark level. Check projections.files; if the images are "
        "already logarithms, set projections.values = \"line_integral\"");
  }
  const double level = air + quantile(result.maps.dark, 0.5);
  result.warnings.push_back(
      fmt::format("with no flat and no white_level, the white level was measured from the air: {:.6g}. If "
                  "the sample fills the detector, or the images are line integrals, set "
                  "projections.white_level or projections.values",
                  level));
  return level;
}

void check_air(const Acquisition& scan, FlatField& result, const Context& context) {
  const float transmission = sampled_air_level(scan, result, context);
  if (transmission > 0.25F && transmission < 1.25F) return;
  result.warnings.push_back(
      fmt::format("the brightest part of the projections is {:.3g} times the {}, where air would give 1. "
                  "Unless the sample explains that, the attenuation values are offset",
                  transmission, scan.flats ? "flat" : "white_level"));
}

/// A pixel that has died by the end of the scan is dead throughout.
void set_gain_changes(const Acquisition& scan, FlatField& result, const std::stop_token& stop) {
  DetectorMaps<std::vector<float>>& maps = result.maps;
  maps.gain_change = mean_image(*scan.late_flats, stop);
  for (std::size_t n = 0; n < maps.dark.size(); ++n)
    maps.gain_change[n] = (maps.gain_change[n] - maps.dark[n]) * maps.inverse_gain[n] - 1;
  const float usual = 1 + quantile(maps.gain_change, 0.75);
  if (!(usual > 0.25F && usual < 4)) {
    throw InputError(
        "projections.flat_after is {:.3g} times as bright as projections.flat, which no drift explains",
        usual);
  }
  for (std::size_t n = 0; n < maps.dark.size(); ++n) {
    if (std::isfinite(maps.gain_change[n]) && 1 + maps.gain_change[n] > kDeadGain * usual) continue;
    result.dead_pixels += maps.inverse_gain[n] != 0 ? 1 : 0;
    maps.inverse_gain[n] = maps.gain_change[n] = 0;
  }
}

void mark_bad_pixels(const ProjectionSource& marks, FlatField& result, const std::stop_token& stop) {
  std::vector<float>& offsets = result.maps.offset = mean_image(marks, stop);
  const std::vector<float>& gains = result.maps.inverse_gain;
  if (2 * std::ranges::count(offsets, 0.0F) < std::ssize(offsets)) {
    throw InputError(
        "projections.bad_pixels marks most of the detector. A sound pixel must be 0 in it, and a bad one "
        "anything else");
  }
  for (std::size_t n = 0; n < offsets.size(); ++n) {
    if (offsets[n] == 0) continue;
    offsets[n] = NAN;
    result.dead_pixels += gains.empty() || gains[n] != 0 ? 1 : 0;
  }
}

void measure_intensities(const Acquisition& scan, FlatField& result, const Context& context) {
  const SourceInfo& info = scan.projections->info();
  const std::stop_token& stop = context.stop;
  if (scan.darks) result.maps.dark = mean_image(*scan.darks, stop);

  float gain = 0;
  if (scan.flats) {
    std::vector<float> flat = mean_image(*scan.flats, stop);
    silence_stuck_pixels(flat, *scan.projections, stop);
    result.maps.dark.resize(flat.size());
    std::ranges::transform(flat, result.maps.dark, flat.begin(), std::minus{});
    gain = set_gains(result, std::move(flat));
  } else {
    result.white_level = scan.white_level ? *scan.white_level : measure_white_level(scan, result, context);
    // All pixels get the same gain, since the dark's pattern consists of offsets.
    gain = static_cast<float>(*result.white_level) - quantile(result.maps.dark, 0.5);
    if (scan.darks) set_gains(result, std::vector<float>(info.size.pixels(), gain));
  }
  if (!(gain > 0)) {
    throw InputError(
        "projections.{} is no brighter than the dark level. Check that flat and dark are not swapped",
        scan.flats ? "flat" : "white_level");
  }
  result.inverse_white = 1 / gain;
  result.least_signal = info.counts ? 0.5F : 1e-6F * gain;

  if (scan.flats && scan.late_flats) set_gain_changes(scan, result, stop);
  if (scan.flats || scan.white_level) check_air(scan, result, context);
  if (result.dead_pixels > 0) {
    result.warnings.push_back(
        fmt::format("{} dead detector pixels (no response to the open beam) are filled from their neighbours",
                    result.dead_pixels));
  }
}

}  // namespace

float air_transmission(const ProjectionSource& source, const DetectorResponse& detector, ViewFactors factors,
                       Index view) {
  const DetectorMaps<const float*>& maps = detector.maps;
  std::vector<float> image = read_image(source, view);
  for (std::size_t n = 0; maps.dark != nullptr && n < image.size(); ++n) image[n] -= maps.dark[n];
  for (std::size_t n = 0; maps.inverse_gain != nullptr && n < image.size(); ++n)
    image[n] *= maps.inverse_gain[n];
  return air_level(image, source.info().size.columns) * factors.inverse_exposure *
         (maps.inverse_gain == nullptr ? detector.inverse_white : 1);
}

PixelCalibration calibrate_flat_field(const Acquisition& scan, MeasurementCache& cache,
                                      const Context& context) {
  const auto measured = cache.get("flat field", "", context, [&](const Context& own) {
    FlatField field;
    if (scan.values == Values::intensity) measure_intensities(scan, field, own);
    if (scan.bad_pixels) mark_bad_pixels(*scan.bad_pixels, field, own.stop);
    own.warn(field.warnings);
    Measurement result{{}, {field.inverse_white, field.least_signal, static_cast<double>(field.dead_pixels)}};
    if (field.white_level) result.numbers.push_back(*field.white_level);
    for (std::vector<float>* map : field.maps.all()) result.arrays.push_back(std::move(*map));
    return result;
  });

  PixelCalibration calibration = PixelCalibration::identity(scan.projections->info());
  const std::vector<double>& numbers = measured->numbers;
  calibration.response.intensities = scan.values == Values::intensity;
  calibration.response.inverse_white = static_cast<float>(numbers[0]);
  calibration.response.least_signal = static_cast<float>(numbers[1]);
  calibration.dead_pixels = std::lround(numbers[2]);
  if (numbers.size() > 3) calibration.white_level = numbers[3];
  for (auto array = measured->arrays.begin(); SharedMap* map : calibration.maps.all()) {
    if (!array->empty()) *map = SharedMap(measured, &*array);
    ++array;
  }
  for (Index view = 0; view < std::ssize(calibration.factors); ++view)
    calibration.factors[view] = factors_of(scan, view);
  return calibration;
}

}  // namespace recon
