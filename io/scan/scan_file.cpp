#include "io/scan/scan_file.hpp"

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <nlohmann/json.hpp>

#include "io/scan/discover.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/scan/settings_json.hpp"
#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

namespace fs = std::filesystem;

// NOLINTNEXTLINE(misc-no-recursion): toml++ limits the nesting
Json from_toml(const toml::node& node) {
  Json json;
  if (const auto* table = node.as_table()) {
    json = Json::object();
    for (const auto& [key, value] : *table) json[key.str()] = from_toml(value);
  } else if (const auto* array = node.as_array()) {
    json = Json::array();
    for (const toml::node& value : *array) json.push_back(from_toml(value));
  } else if (const auto* text = node.as_string()) {
    json = text->get();
  } else if (const auto* whole = node.as_integer()) {
    json = whole->get();
  } else if (const auto* real = node.as_floating_point()) {
    json = real->get();
  } else if (const auto* truth = node.as_boolean()) {
    json = truth->get();
  } else {
    json = {{"date", "or time"}};  // no key takes one
  }
  return json;
}

std::string_view hint_for(std::string_view line) {
  if (line.find('\\') != std::string_view::npos) return " Write paths with / or in 'single quotes'.";
  if (line.find("\u201C") != std::string_view::npos) return " Use straight quotes.";
  if (line.find(',') != std::string_view::npos && line.find('[') == std::string_view::npos) {
    return " Numbers take a decimal point, and lists square brackets.";
  }
  return "";
}

Json parse_scan_file(const fs::path& path) {
  const std::string text = read_text(path);
  try {
    return from_toml(toml::parse(text));
  } catch (const toml::parse_error& error) {
    const auto lines = split(text, '\n');
    const std::size_t number = std::clamp<std::size_t>(error.source().begin.line, 1, lines.size());
    const std::string_view line = trimmed(lines[number - 1]);
    throw InputError("{}, line {}, is not valid TOML: {}.{}\n  {:.100}", path.string(), number,
                     error.description(), hint_for(line), line);
  }
}

/// A TOML value, or else the text itself; null for none.
Json parse_value(std::string_view text) {
  if (text.empty()) return {};
  try {
    return from_toml(toml::parse("value = " + std::string(text))).at("value");
  } catch (const toml::parse_error&) {
    return text;
  }
}

ScanSettings settings_from(Json document, std::span<const std::string> overrides, const fs::path& file,
                           const fs::path& folder) {
  for (const std::string_view assignment : overrides) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos)
      throw InputError("--set takes section.key=VALUE, not \"{}\"", assignment);
    override_setting(document, trimmed(assignment.substr(0, equals)),
                     parse_value(trimmed(assignment.substr(equals + 1))));
  }
  try {
    ScanSettings settings = settings_from_json(document);
    settings.file = file;
    settings.folder = folder;
    check_settings(settings);
    return settings;
  } catch (const InputError& error) {
    throw InputError("{}{}: {}", file.string(), fs::is_directory(file) ? " (which holds no scan file)" : "",
                     error.what());
  }
}

/// JSON's numbers, strings and lists are TOML's too, as long as nothing is escaped that need not be.
std::string toml_value(const Json& value) {
  const auto text = [](const Json& item) {
    return item.dump(-1, ' ', false, Json::error_handler_t::replace);
  };
  if (!value.is_array()) return text(value);
  std::vector<std::string> items;
  std::ranges::transform(value, std::back_inserter(items), text);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

}  // namespace

ScanSource ScanSource::locate(const fs::path& scan) {
  if (!fs::is_directory(scan)) return {scan, scan.parent_path()};
  if (fs::exists(scan / "scan.toml")) return {scan / "scan.toml", scan};
  const std::vector<fs::path> found = match_files(scan, "*.toml");
  if (found.size() > 1) {
    throw InputError("{} holds several scan files, such as {} and {}. Name one", scan.string(),
                     found[0].filename().string(), found[1].filename().string());
  }
  return {found.empty() ? scan : found.front(), scan, found.empty()};
}

Json ScanSource::read() const { return bare ? discover_images(folder) : parse_scan_file(file); }

ScanSettings load_settings(const fs::path& scan, std::span<const std::string> overrides) {
  const ScanSource source = ScanSource::locate(scan);
  return settings_from(source.read(), overrides, source.file, source.folder);
}

std::vector<std::string> overrides_between(const Json& from, const Json& to) {
  std::vector<std::string> overrides;
  for (const Key& key : all_keys()) {
    const Json value = setting_in(to, key);
    if (value != setting_in(from, key))
      overrides.push_back(key.path() + '=' + (value.is_null() ? "" : toml_value(value)));
  }
  return overrides;
}

void move_to_folder(ScanSettings& settings, const fs::path& folder) {
  const auto move = [&](std::string& name) {
    if (name.empty() || fs::path(name).is_absolute()) return;
    const fs::path whole = fs::absolute(resolve_path(settings.folder, name));
    name = (fs::proximate(whole.parent_path(), fs::absolute(folder)) / whole.filename())
               .lexically_normal()
               .string();
  };
  for_each_setting(settings, [&]<class Value>(const Key& /*key*/, Value& field) {
    if constexpr (std::is_same_v<Value, FileSet>) {
      move(field.pattern);
      std::ranges::for_each(field.list, move);
    } else if constexpr (std::is_same_v<Value, std::optional<std::string>>) {
      if (field) move(*field);
    }
  });
  settings.folder = folder;
}

ScanSettings with_overrides(const ScanSettings& settings, std::span<const std::string> overrides) {
  return settings_from(to_json(settings), overrides, settings.file, settings.folder);
}

std::string scan_file_text(const ScanSettings& settings) {
  const Json document = to_json(settings);
  std::string text = fmt::format("format_version = {}\n", kFormatVersion);
  std::string_view section;
  for (const Key& key : all_keys()) {
    const Json value = setting_in(document, key);
    if (value.is_null()) continue;
    if (std::exchange(section, key.section) != key.section) text += fmt::format("\n[{}]\n", section);
    const std::string assignment = fmt::format("{} = {}", key.name, toml_value(value));
    text += fmt::format("{:<33} # {}\n", assignment, key.help);
  }
  return text;
}

}  // namespace recon::io
