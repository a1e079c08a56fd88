#include "app/core/measure/findings.hpp"

#include <nlohmann/json.hpp>

namespace recon::app {

const GeometryFindings::Item* GeometryFindings::item(std::string_view key) const {
  const auto found = std::ranges::find(items, key, &Item::key);
  return found == items.end() ? nullptr : &*found;
}

io::Json findings_json(const GeometryFindings& findings) {
  constexpr std::array kDirections{"undecided", "confirmed", "reversed"};
  io::Json json{{"method", findings.method},
                {"direction", kDirections[static_cast<int>(findings.direction)]}};
  for (const auto& [key, found] : findings.items) {
    json[key] = {{"decided", found.has_value()}};
    if (found) json[key].update({{"value", found->value}, {"uncertainty", rounded(found->deviation, 5)}});
  }
  return json;
}

std::string describe_measured(Measured measured) {
  const int decimals =
      std::clamp(static_cast<int>(std::ceil(-std::log10(std::max(measured.deviation, 1e-9) / 2))), 0, 4);
  return fmt::format("{:.{}f} ± {:.{}f}", rounded(measured.value, decimals), decimals, measured.deviation,
                     decimals);
}

double rounded(double value, int decimals) {
  const double scale = std::pow(10, decimals);
  return std::round(value * scale) / scale + 0.0;
}

}  // namespace recon::app
