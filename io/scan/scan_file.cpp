#include "io/scan/scan_file.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "io/scan/file_pattern.hpp"
#include "io/scan/settings_json.hpp"
#include "io/text/text_file.hpp"
#include "io/text/toml.hpp"

namespace recon::io {
namespace {

namespace fs = std::filesystem;

// NOLINTNEXTLINE(misc-no-recursion): the nesting has been checked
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
    json = {{"date", "or time"}};  // No key takes a date or a time.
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

/// Returns the TOML value, or the text itself if it is not TOML. An empty text gives null.
Json parse_value(std::string_view text) {
  if (text.empty()) return {};
  check_structure_limits("a value of --set", text);
  try {
    return from_toml(toml::parse("value = " + std::string(text))).at("value");
  } catch (const toml::parse_error&) {
    return text;
  }
}

void apply_overrides(Json& document, std::span<const std::string> overrides) {
  for (const std::string_view assignment : overrides) {
    auto [key, value] = parse_override(assignment);
    override_setting(document, key, std::move(value));
  }
}

ScanSettings settings_from(Json document, std::span<const std::string> overrides, const ScanSource& source) {
  apply_overrides(document, overrides);
  try {
    ScanSettings settings = source.settings_of(document);
    check_settings(settings);
    return settings;
  } catch (const InputError& error) {
    throw InputError("{}{}: {}", source.file.string(),
                     fs::is_directory(source.file) ? " (which holds no scan file)" : "", error.what());
  }
}

}  // namespace

// JSON's numbers, strings and lists are TOML's too, as long as nothing is escaped that need not be.
std::string toml_value(const Json& value) {
  const auto text = [](const Json& item) {
    std::string dumped = item.dump(-1, ' ', false, Json::error_handler_t::replace);
    replace_all(dumped, "\x7F", "\\u007F");  // This is the one character that only TOML must escape.
    return dumped;
  };
  if (!value.is_array()) return text(value);
  std::vector<std::string> items;
  std::ranges::transform(value, std::back_inserter(items), text);
  constexpr std::size_t kLongestLine = 12;
  if (items.size() > kLongestLine) return fmt::format("[\n  {},\n]", fmt::join(items, ",\n  "));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string key_line(const Key& key, const Json& value) {
  return fmt::format("{:<33} # {}", fmt::format("{} = {}", key.name, toml_value(value)), key.help);
}

Json parse_scan_file(const fs::path& path) { return parse_scan_text(read_text(path), path); }

Json parse_scan_text(std::string_view text, const fs::path& path) {
  check_structure_limits(path, text);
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

ScanSettings load_settings(const fs::path& scan, std::span<const std::string> overrides) {
  ScanSource source = ScanSource::locate(scan);
  Json document = source.read();
  return settings_from(std::move(document), overrides, source);
}

std::pair<std::string, Json> parse_override(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos)
    throw InputError("--set takes section.key=VALUE, not \"{}\"", assignment);
  return {std::string(trimmed(assignment.substr(0, equals))),
          parse_value(trimmed(assignment.substr(equals + 1)))};
}

Json document_of(std::span<const std::string> overrides) {
  Json document = Json::object();
  apply_overrides(document, overrides);
  return document;
}

void check_overrides(std::span<const std::string> overrides) {
  settings_from_json(document_of(overrides)).output.check();
}

std::vector<std::string> overrides_of(const Json& document) {
  return overrides_between(Json::object(), document);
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
  ScanSettings changed = settings_from(saved_keys(settings), overrides, ScanSource::of(settings));
  changed.arrays = settings.arrays;
  return changed;
}

std::string scan_file_text(const ScanSettings& settings) {
  std::string comments;
  if (!settings.format.empty())
    comments = fmt::format("# Read from {} ({}).\n", compact_text(settings.file.filename().string()),
                           settings.format);
  for (const Note& note : settings.notes) {
    const std::string quoted = toml_value(note.text);  // This keeps any file's name on one line.
    comments += fmt::format("# Note: {}\n", quoted.substr(1, quoted.size() - 2));
  }
  return comments + scan_file_text(saved_keys(settings));
}

std::string scan_file_text(const Json& document) {
  std::string text = fmt::format("format_version = {}\n", kFormatVersion);
  std::string_view section;
  for (const Key& key : all_keys()) {
    const Json value = setting_in(document, key);
    if (value.is_null()) continue;
    if (std::exchange(section, key.section) != key.section) text += fmt::format("\n[{}]\n", section);
    text += key_line(key, value) + '\n';
  }
  return text;
}

}  // namespace recon::io
