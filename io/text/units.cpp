#include "io/text/units.hpp"

#include <map>

#include "io/text/text_file.hpp"
#include "recon/core/vec3.hpp"

namespace recon::io {

std::optional<double> length_unit_mm(std::string_view name) {
  std::string word = lower_case(name);
  replace_all(word, "metre", "meter");
  if (word.ends_with('s')) word.pop_back();
  const std::map<std::string, double> sizes{
      {"nm", 1e-6},       {"nanometer", 1e-6},  {"um", 1e-3}, {"\u00B5m", 1e-3}, {"\u03BCm", 1e-3},
      {"micron", 1e-3},   {"micrometer", 1e-3}, {"mm", 1},    {"millimeter", 1}, {"cm", 10},
      {"centimeter", 10}, {"dm", 100},          {"m", 1000},  {"meter", 1000}};
  return sizes.contains(word) ? std::optional(sizes.at(word)) : std::nullopt;
}

std::optional<double> angle_unit_deg(std::string_view name) {
  const std::string word = lower_case(name);
  if (word.starts_with("rad")) return degrees(1);
  return word.starts_with("deg") || word == "°" ? std::optional(1.0) : std::nullopt;
}

}  // namespace recon::io
