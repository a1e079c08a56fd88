#include "io/text/units.hpp"

#include <array>
#include <map>

#include "io/text/text_file.hpp"
#include "recon/core/vec3.hpp"

namespace recon::io {

std::optional<double> length_unit_mm(std::string_view name) {
  std::string word = lower_case(name);
  replace_all(word, "metre", "meter");
  if (word.ends_with('s')) word.pop_back();
  const std::map<std::string, double> sizes{
      {"nm", 1e-6},       {"nanometer", 1e-6},  {"um", 1e-3},  {"\u00B5m", 1e-3}, {"\u03BCm", 1e-3},
      {"micron", 1e-3},   {"micrometer", 1e-3}, {"mm", 1},     {"millimeter", 1}, {"cm", 10},
      {"centimeter", 10}, {"dm", 100},          {"m", 1000},   {"meter", 1000},   {"decimeter", 100},
      {"angstrom", 1e-7}, {"picometer", 1e-9},  {"inch", 25.4}};
  return sizes.contains(word) ? std::optional(sizes.at(word)) : std::nullopt;
}

std::optional<double> angle_unit_deg(std::string_view name) {
  static const std::map<std::string, double> sizes{{"°", 1},
                                                   {"\u00BA", 1},
                                                   {"deg", 1},
                                                   {"grad", 1},
                                                   {"cdeg", 1e-2},
                                                   {"mdeg", 1e-3},
                                                   {"m°", 1e-3},
                                                   {"mgrad", 1e-3},
                                                   {"udeg", 1e-6},
                                                   {"rad", degrees(1)},
                                                   {"mrad", degrees(1e-3)},
                                                   {"urad", degrees(1e-6)},
                                                   {"gon", 0.9},
                                                   {"mgon", 0.9e-3},
                                                   {"gradian", 0.9},
                                                   {"neugrad", 0.9},
                                                   {"arcmin", 1.0 / 60},
                                                   {"arcsec", 1.0 / 3600},
                                                   {"turn", 360},
                                                   {"rev", 360}};
  constexpr std::array<std::pair<const char*, const char*>, 11> kShortForms{{{"grads", "gradian"},
                                                                             {"centi", "c"},
                                                                             {"milli", "m"},
                                                                             {"micro", "u"},
                                                                             {"\u00B5", "u"},
                                                                             {"\u03BC", "u"},
                                                                             {"degree", "deg"},
                                                                             {"minute", "min"},
                                                                             {"second", "sec"},
                                                                             {"revolution", "rev"},
                                                                             {"bogenma\u00DF", "rad"}}};
  std::string word = lower_case(trimmed(name));
  for (const auto& [whole, short_form] : kShortForms) replace_all(word, whole, short_form);
  if (word.ends_with('s') || word.ends_with('.')) word.pop_back();
  if (word.ends_with("radian") && !sizes.contains(word)) word.erase(word.size() - 3);
  return sizes.contains(word) ? std::optional(sizes.at(word)) : std::nullopt;
}

}  // namespace recon::io
