#include "app/gui/widgets/colour_map.hpp"

#include "app/core/viewing/resample.hpp"
#include "app/gui/theme.hpp"

namespace recon::gui {
namespace {

constexpr int kLevels = 256;

/// The map runs through these at even steps.
std::vector<QRgb> stops_of(ColourMap map) {
  if (map == ColourMap::inverted) return {0xFFFFFF, 0x000000};
  if (map == ColourMap::heat) return {0x000000, 0x8C1410, 0xF06E14, 0xFFD750, 0xFFFFFF};
  if (map == ColourMap::blue_to_yellow) return {0x28145A, 0x32558C, 0x23918C, 0x64C85F, 0xFAE628};
  return {0x000000, 0xFFFFFF};
}

std::array<QRgb, kLevels> table_of(ColourMap map) {
  const std::vector<QRgb> stops = stops_of(map);
  std::array<QRgb, kLevels> table{};
  for (int level = 0; level < kLevels; ++level) {
    const double place = level * static_cast<double>(stops.size() - 1) / (kLevels - 1);
    const std::size_t first = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    const auto mixed = [&](int (*part)(QRgb)) {
      return qRound(
          std::lerp(part(stops[first]), part(stops[first + 1]), place - static_cast<double>(first)));
    };
    table[level] = qRgb(mixed(qRed), mixed(qGreen), mixed(qBlue));
  }
  return table;
}

QRgb red_or_blue(float value, float largest) {
  if (value == 0) return qRgb(0, 0, 0);
  const float share = std::min(std::abs(value) / largest, 1.0F);
  const int main = static_cast<int>(std::min(48 + 414 * share, 255.0F));
  const int rest = static_cast<int>(200 * share);
  return value > 0 ? qRgb(main, rest, rest / 3) : qRgb(rest / 3, rest, main);
}

}  // namespace

QImage coloured_image(const app::Picture& picture, app::Window window, ColourMap map) {
  const auto low = static_cast<float>(window.low);
  const auto high = static_cast<float>(window.high);
  const float scale = high > low ? kLevels / (high - low) : 1;
  const std::array table = table_of(map);
  const QRgb outside = kCanvas.rgb();
  QImage image(static_cast<int>(picture.size.columns), static_cast<int>(picture.size.rows),
               QImage::Format_RGB32);
  std::ranges::transform(picture.values, reinterpret_cast<QRgb*>(image.bits()), [&](float value) {
    if (std::isnan(value)) return qRgb(255, 0, 255);
    if (value == app::kOutside) return outside;
    if (map == ColourMap::difference) return red_or_blue(value, high);
    return table[static_cast<int>(std::clamp((value - low) * scale, 0.0F, kLevels - 1.0F))];
  });
  return image;
}

QImage colour_ramp(ColourMap map) {
  app::Picture ramp{{1, kLevels + 1}, std::vector<float>(kLevels + 1)};
  for (int level = 0; level <= kLevels; ++level)
    ramp.values[level] = 1 - 2 * static_cast<float>(level) / kLevels;
  return coloured_image(ramp, {-1, 1}, map);
}

}  // namespace recon::gui
