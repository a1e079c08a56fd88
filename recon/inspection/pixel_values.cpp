#include "recon/inspection/pixel_values.hpp"

#include <bit>

#include "recon/calibration/readings/polarity.hpp"
#include "recon/core/quantile.hpp"
#include "recon/inspection/finding.hpp"

namespace recon {
namespace {

/// No sample has a line integral above this.
constexpr float kGreatestIntegral = 30;

std::vector<float> all_cells(const Thumbnails& small) {
  std::vector<float> cells;
  for (const Raster& view : small.views) std::ranges::copy(view.values, back_inserter(cells));
  return cells;
}

/// These are quantiles of all cells. Air is a plateau at one end of their range.
struct CellLevels {
  explicit CellLevels(const std::vector<float>& cells)
      : low(quantile(cells, 0.01)),
        high(quantile(cells, 0.99)),
        plateau_below(quantile(cells, 0.12) - low < 0.08F * (high - low)),
        plateau_above(high - quantile(cells, 0.88) < 0.08F * (high - low)) {}

  float low;
  float high;
  bool plateau_below;
  bool plateau_above;
};

void check_intensities(const Acquisition& scan, const PolaritySigns& signs, const CellLevels& levels) {
  if (signs.margin >= 0 || signs.motion > 0 || signs.flat > 0 || !levels.plateau_below) return;
  const bool counts = scan.projections->info().counts;
  const bool air_at_zero = std::abs(levels.low) < 0.1F * levels.high;
  // The air in a transmission would be a plateau at 1.
  if (!counts && air_at_zero && levels.high < kGreatestIntegral &&
      (signs.motion < 0 || !levels.plateau_above || std::abs(levels.high - 1) > 0.03F)) {
    throw Contradiction("the air is near 0 and the sample is bright, so the images are logarithms already",
                        scan.flats || scan.darks ? "" : "projections.values=line_integral");
  }
  if (signs.motion == 0 && signs.noise >= 0) return;
  constexpr float kFourteenBits = 16383;
  throw Contradiction(
      "the air is dark and the sample is bright, so the images are inverted, or are scaled logarithms. "
      "Export "
      "the raw projections if you can. Logarithms also open with projections.values = \"line_integral\", at "
      "an "
      "unknown scale",
      counts && signs.noise < 0 && levels.high > kFourteenBits ? "projections.min_is_white=applied" : "");
}

void check_line_integrals(const PolaritySigns& signs, const CellLevels& levels) {
  if (signs.margin <= 0 || signs.motion < 0 || !levels.plateau_above) return;
  if (levels.high > kGreatestIntegral || (signs.motion > 0 && std::abs(levels.high - 1) < 0.1F)) {
    throw Contradiction(
        fmt::format("the air is at {:.5g} and the sample is darker, so the images are intensities, "
                    "though projections.values is \"line_integral\"",
                    levels.high),
        "projections.values=intensity");
  }
}

void check_dark(const Thumbnails& small, const CellLevels& levels) {
  const float dark = median(small.dark.values);
  // Noise and a dark that has drifted a little leave starved rays just below it.
  const float margin = 0.02F * (levels.high - dark);
  double below = 0;
  for (const Raster& view : small.views) {
    for (std::size_t n = 0; n < view.values.size(); ++n)
      below += view.values[n] < small.dark.values[n] - margin ? 1 : 0;
  }
  const double share = below / static_cast<double>(small.views.size() * small.dark.values.size());
  if (margin > 0 && share > 0.003) {
    throw Contradiction(
        fmt::format("projections.dark ({:.5g}) is brighter than {:.2g}% of the projections' pixels, so "
                    "it was taken with some beam, or at another gain. Take it again, or do without",
                    dark, 100 * share),
        "projections.dark=");
  }
}

/// Returns the full scale if whole cells are clipped at it, or else 0. Noise clips only single pixels.
float clipping_level(const std::vector<float>& cells) {
  const float top = quantile(cells, 0.98);
  const bool full_scale = top >= 255 && top < 1e7F && top == std::floor(top) &&
                          std::has_single_bit(static_cast<unsigned int>(top) + 1);
  return full_scale && top == quantile(cells, 1) ? top : 0;
}

void check_saturation(const Thumbnails& small, const std::vector<float>& cells) {
  if (const float level = clipping_level(small.flat.values); level > 0) {
    throw Contradiction(
        fmt::format("projections.flat is saturated at {:g}, so the open beam is not known. Scan again with a "
                    "shorter exposure; "
                    "or leave the flat out, and give the open beam's true level as projections.white_level",
                    level));
  }
  const float level = clipping_level(cells);
  if (level > 0 && small.flat.empty() && small.white_level.value_or(0) < level) {
    throw Contradiction(
        fmt::format(
            "the air is saturated at {:g}, so the open beam is not known. Give its true level as "
            "projections.white_level. If the scanner has scaled the air to full scale, that is the level",
            level),
        fmt::format("projections.white_level={:g}", level));
  }
  if (level > 0 && !small.flat.empty() && quantile(small.flat.values, 0.98) < 0.97F * level &&
      std::ranges::max(small.exposures) <= 1) {
    throw Contradiction(
        fmt::format("the air is saturated at {:g}, though projections.flat is not, so the open beam is not "
                    "known. Scan again "
                    "with the flat's exposure",
                    level));
  }
}

}  // namespace

void check_pixel_values(const Acquisition& scan, const Thumbnails& small, const Context& context) {
  const std::vector<float> cells = all_cells(small);
  const CellLevels levels(cells);
  if (scan.values == Values::line_integral) {
    if (levels.plateau_above) check_line_integrals(signs_of_intensities(scan, context.stop), levels);
    return;
  }
  if (levels.plateau_below) check_intensities(scan, signs_of_intensities(scan, context.stop), levels);
  if (!small.dark.empty()) check_dark(small, levels);
  check_saturation(small, cells);
}

}  // namespace recon
