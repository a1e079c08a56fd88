// A collimator's shadow, or the rim of a detector, is straight, evenly dark, and ends within a few pixels. A
// sample that reaches past the edge is none of these. A flat shows the border with no sample in the way.

#include "recon/inspection/border.hpp"

#include "recon/core/quantile.hpp"

namespace recon {
namespace {

/// These are shares of the open beam. Without a dark, a border still reads the detector's offset.
constexpr float kDarkest = 0.1F;
constexpr float kMostUnevenness = 0.02F;
constexpr Index kLeastLines = 12;

/// `line(n)` gives the pixels of the line that lies n in from the edge.
Index border_width(Index lines, Index widest, float open_beam,
                   const std::function<std::vector<float>(Index)>& line) {
  if (lines < kLeastLines) return 0;
  const auto bright_part = [&](Index n) { return quantile(line(n), 0.95); };
  const float floor = bright_part(0);
  if (!(floor < kDarkest * open_beam) || floor - quantile(line(0), 0.05) > kMostUnevenness * open_beam)
    return 0;
  Index width = 1;
  while (width < widest && bright_part(width) < floor + kMostUnevenness * open_beam) ++width;

  const Index half_shadow = std::max<Index>(lines / 50, 2);
  const float beside = bright_part(width + half_shadow);
  const bool straight =
      quantile(line(width + half_shadow), 0.35) > std::max(floor, 0.0F) + kMostUnevenness * open_beam;
  if (width >= widest || !straight || beside < 0.6F * open_beam) return 0;
  const Index last = width + half_shadow;
  while (width < last && bright_part(width) < 0.97F * beside) ++width;
  return width;
}

}  // namespace

Crop find_dark_border(const Extremes& pixels) {
  const Raster& image = pixels.open_beam.empty() ? pixels.most : pixels.open_beam;
  const float open_beam = quantile(thumbnail(image).values, 0.98);
  if (!(open_beam > 0)) return {};
  const auto width = [&](bool of_columns, bool from_the_end) {
    const auto [lines, length] = Orientation{!of_columns}.applied_to(image.size);
    // A deep, dark band of rows may be the sample's stage. It spoils no slices but its own, so it stays.
    const Index widest = of_columns || !pixels.open_beam.empty() ? lines / 3 : lines / 8 + 1;
    return border_width(lines, widest, open_beam, [&](Index n) {
      const Index place = from_the_end ? lines - 1 - n : n;
      std::vector<float> line(length);
      for (Index k = 0; k < length; ++k) line[k] = of_columns ? image(place, k) : image(k, place);
      return line;
    });
  };
  return {width(true, false), width(false, false), width(true, true), width(false, true)};
}

}  // namespace recon
