#include "io/scan/edit_scan_file.hpp"

#include <fmt/ranges.h>

#include <map>
#include <nlohmann/json.hpp>

#include "io/scan/scan_file.hpp"
#include "io/scan/settings_json.hpp"
#include "io/system/input_file.hpp"
#include "io/text/text_file.hpp"
#include "io/text/toml.hpp"

namespace recon::io {
namespace {

/// The parser counts a line's characters from 1.
std::size_t byte_at_column(std::string_view line, std::size_t column) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool continues_a_character = (line[at] & 0xC0) == 0x80;
    if (!continues_a_character && --column == 0) return at;
  }
  return line.size();
}

/// Edits TOML text. Added keys are appended to an entry of `lines_`, so the parser's line numbers stay valid.
class TomlEditor {
 public:
  explicit TomlEditor(std::string_view text) : root_(toml::parse(text)) {
    if (text.ends_with('\n')) text.remove_suffix(1);
    for (const std::string_view line : split(text, '\n')) lines_.emplace_back(line);
  }

  /// Null removes the key.
  void set(const Key& key, const Json& value) {
    const toml::node* old = root_[key.section][key.name].node();
    if (old == nullptr) {
      add(key, value);
      return;
    }
    const auto& [begin, end, path] = old->source();
    if (!value.is_null() && begin.line == end.line) {
      std::string& line = lines_[begin.line - 1];
      const std::size_t first = byte_at_column(line, begin.column);
      line.replace(first, byte_at_column(line, end.column) - first, toml_value(value));
      return;
    }
    for (std::size_t line = begin.line; line <= end.line; ++line) lines_[line - 1].insert(0, "# ");
    add(key, value);
  }

  [[nodiscard]] std::string text() const {
    std::string text = fmt::format("{}\n", fmt::join(lines_, "\n"));
    for (const auto& [section, keys] : new_sections_) text += fmt::format("\n[{}]\n{}", section, keys);
    return text;
  }

 private:
  void add(const Key& key, const Json& value) {
    if (value.is_null()) return;
    const toml::table* section = root_[key.section].as_table();
    if (section == nullptr) {
      new_sections_[key.section] += key_line(key, value) + '\n';
      return;
    }
    toml::source_index last = section->source().begin.line;
    const bool has_heading = trimmed(lines_[last - 1]).starts_with('[');
    for (const auto& [name, node] : *section) last = std::max(last, node.source().end.line);
    lines_[last - 1] +=
        fmt::format("\n{}{}", has_heading ? "" : fmt::format("{}.", key.section), key_line(key, value));
  }

  toml::table root_;
  std::vector<std::string> lines_;
  std::map<std::string_view, std::string> new_sections_;
};

bool holds_just(const std::string& text, const std::filesystem::path& file, const Json& wanted) {
  try {
    return saved_keys(settings_from_json(parse_scan_text(text, file))) == wanted;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::string edited_scan_file(const std::filesystem::path& file, const ScanSettings& settings) {
  const std::string old_text = read_text(file);
  const Json before = saved_keys(settings_from_json(parse_scan_text(old_text, file)));
  const Json wanted = saved_keys(settings);
  TomlEditor editor(old_text);
  for (const Key& key : all_keys()) {
    if (const Json value = setting_in(wanted, key); value != setting_in(before, key)) editor.set(key, value);
  }
  std::string text = editor.text();
  // A section that stands within braces cannot be changed line by line.
  if (!holds_just(text, file, wanted))
    text = fmt::format("{}\n# This file said before:\n# {}\n", scan_file_text(settings),
                       fmt::join(split(old_text, '\n'), "\n# "));
  if (const InputFile stored(file); stored.start(stored.size()).find('\r') != std::string::npos)
    replace_all(text, "\n", "\r\n");
  return text;
}

}  // namespace recon::io
