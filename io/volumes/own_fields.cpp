#include "io/volumes/own_fields.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "io/text/text_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

/// The result is empty unless the field is a list of so many numbers.
std::vector<double> field_numbers(const ImageLayout& layout, std::string_view key, std::size_t count) {
  const std::string text = layout.field(key);
  const Json list = text.empty() ? Json() : parse_untrusted(text, key);
  const bool fits = list.is_array() && list.size() == count && std::ranges::all_of(list, &Json::is_number);
  return fits ? list.get<std::vector<double>>() : std::vector<double>{};
}

}  // namespace

Json placement_fields(const VolumeGrid& grid) {
  const auto listed = [](std::initializer_list<Vec3> vectors) {
    Json list;
    for (const Vec3 v : vectors) {
      for (const double part : {v.x, v.y, v.z}) list.push_back(part + 0.0);
    }
    return list;
  };
  return {{"recon_origin_mm", listed({grid.origin()})},
          {"recon_steps_mm", listed({grid.step(0), grid.step(1), grid.step(2)})}};
}

Json slice_fields(const VolumeGrid& grid, Index slice) {
  return {{"recon_slice", slice}, {"recon_slices", grid.size[2]}};
}

Json provenance_fields(const ImageLayout& layout) {
  constexpr std::array kOfOneFile{"recon_window", "recon_origin_mm", "recon_steps_mm",
                                  "recon_slice",  "recon_slices",    "recon_series_hash"};
  Json fields = Json::object();
  for (const auto& [key, value] : layout.fields) {
    if (!key.starts_with("recon_") || std::ranges::count(kOfOneFile, key) > 0) continue;
    const Json parsed = parse_untrusted(value, key);
    fields[key] = parsed.is_structured() || (key == "recon_format_version" && parsed.is_number())
                      ? parsed
                      : Json(value);
  }
  return fields;
}

void apply_own_fields(ImageLayout& layout) {
  const std::vector<double> window = field_numbers(layout, "recon_window", 2);
  if (!window.empty() && (layout.type == SampleType::uint8 || layout.type == SampleType::uint16)) {
    layout.slope = (window[1] - window[0]) / (layout.type == SampleType::uint8 ? 255 : 65535);
    layout.intercept = window[0];
  }
  const std::vector<double> origin = field_numbers(layout, "recon_origin_mm", 3);
  const std::vector<double> steps = field_numbers(layout, "recon_steps_mm", 9);
  if (layout.grid || origin.empty() || steps.empty()) return;
  const auto vector = [](const double* parts) { return Vec3{parts[0], parts[1], parts[2]}; };
  layout.grid = grid_from_steps(layout, vector(origin.data()),
                                {vector(steps.data()), vector(&steps[3]), vector(&steps[6])});
}

// Teem unescapes "\n" and "\\" in a value, and pynrrd nothing. JSON can spell both without those pairs.
std::string field_text(const Json& value) {
  const std::string json = compact_text(value);
  std::string text;
  for (std::size_t n = 0; n < json.size(); ++n) {
    text += json[n];
    if (json[n] != '\\') continue;
    const char escaped = json[++n];
    text += escaped == 'n' || escaped == '\\' ? fmt::format("u{:04x}", escaped == 'n' ? 10 : 92)
                                              : std::string(1, escaped);
  }
  return value.is_string() ? text.substr(1, text.size() - 2) : text;
}

void add_field_text(ImageLayout& layout, std::string_view key, std::string_view text) {
  // No other string has characters that must be escaped.
  const Json path = key == "recon_source" ? parse_untrusted(fmt::format("\"{}\"", text), key) : Json();
  if (key == "recon_settings") text = trimmed(text);
  layout.fields.emplace_back(key, path.is_string() ? path.get<std::string>() : std::string(text));
}

void add_json_fields(ImageLayout& layout, std::string_view json, const std::filesystem::path& origin) {
  const Json fields = parse_untrusted(json, origin);
  if (!fields.is_object()) return;
  for (const auto& [key, value] : fields.items()) {
    if (key.starts_with("recon_"))
      layout.fields.emplace_back(key, value.is_string() ? value.get<std::string>() : field_text(value));
  }
}

Index room_for(std::string_view text) {
  constexpr Index kRoomToGrow = 512;
  // Voxels that follow then start at a page boundary, and what a run finds seldom changes the room.
  constexpr Index kAlignment = 4096;
  return round_up(std::ssize(text) + kRoomToGrow, kAlignment);
}

std::string padded_to(Index room, std::string text) {
  if (std::ssize(text) > room) throw Error("a volume's header outgrew its room");
  text.resize(room, ' ');
  return text;
}

}  // namespace recon::io
