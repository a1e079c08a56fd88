#include "io/scan/preset.hpp"

#include <nlohmann/json.hpp>

#include "io/scan/scan_file.hpp"
#include "io/scan/settings_json.hpp"

namespace recon::io {
namespace {

/// Returns nothing for a key that belongs to one scan alone.
template <class Value>
std::optional<PresetPart> preset_part_of(const Key& key) {
  using enum PresetPart;
  if (key.section == "corrections" || key.section == "reconstruction") return corrections;
  if (key.section == "output") return output;
  if (key.section == "volume") return volume;
  const bool names_files =
      std::is_same_v<Value, FileSet> || std::is_same_v<Value, std::optional<std::string>>;
  const bool per_view = key.form == Form::list || key.form == Form::angle_list || key.form >= Form::vectors;
  if (names_files || per_view || key.name == "count" || key.name == "skip_views" ||
      key.name == "axis_fallback_px")
    return std::nullopt;
  const bool placed = key.name.starts_with("axis_") || key.name.starts_with("detector_") ||
                      key.name == "central_row_px" || key.name == "piercing_column_px";
  return placed ? axis : scanner;
}

}  // namespace

Json read_preset(const std::filesystem::path& path) {
  Json document = parse_scan_file(path);
  try {
    const FileSet files = settings_from_json(document).projections.files;
    const std::filesystem::path first =
        std::filesystem::path(files.list.empty() ? files.pattern : files.list.front()).lexically_normal();
    if (first.is_absolute() || first.string().starts_with("..")) {
      throw InputError(
          "projections.files leads out of the scan's folder, so every scan would get the same images. Remove "
          "that key");
    }
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
  return document;
}

Json preset_from(const Json& document, const std::set<PresetPart>& parts) {
  const ScanSettings settings = settings_from_json(document);
  const Json with_defaults = to_json(settings);
  Json preset = Json::object();
  for_each_setting(settings, [&]<class Value>(const Key& key, const Value& /*field*/) {
    const std::optional<PresetPart> part = preset_part_of<Value>(key);
    if (!part || !parts.contains(*part)) return;
    if (Json value = setting_in(*part <= PresetPart::output ? with_defaults : document, key);
        !value.is_null())
      preset[key.section][key.name] = std::move(value);
  });
  return preset;
}

}  // namespace recon::io
