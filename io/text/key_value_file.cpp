#include "io/text/key_value_file.hpp"

#include <cmath>

#include "io/text/tables/number_table.hpp"
#include "io/text/text_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

std::string plain_name(std::string_view name) {
  std::string plain = lower_case(name);
  std::erase_if(plain, [](char c) { return c == ' ' || c == '\t' || c == '"'; });
  return plain;
}

std::string_view unquoted(std::string_view value) {
  value = trimmed(value);
  const bool quoted = value.size() > 1 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0];
  return quoted ? trimmed(value.substr(1, value.size() - 2)) : value;
}

std::string_view last_part(std::string_view key) { return key.substr(key.find('/') + 1); }

}  // namespace

KeyValueFile::KeyValueFile(std::filesystem::path path) : path_(std::move(path)) {
  std::string text = read_text(path_);
  replace_all(text, "\u00A0", " ");
  std::string section;
  for (std::size_t number = 0; std::string_view line : split(text, '\n')) {
    ++number;
    line = trimmed(line);
    if (line.starts_with(';')) continue;
    if (line.starts_with('[')) {
      section = plain_name(line.substr(1, line.find(']') - 1));
    } else if (const std::size_t sign = line.find_first_of("=:"); sign != std::string_view::npos) {
      entries_.push_back(
          {section, plain_name(line.substr(0, sign)), std::string(unquoted(line.substr(sign + 1))), number});
    }
  }
}

const KeyValueFile::Entry* KeyValueFile::entry(std::string_view key) const {
  const std::string name = plain_name(last_part(key));
  const std::size_t slash = key.find('/');
  const Entry* first = nullptr;
  for (const Entry& own : entries_) {
    if (own.key != name || own.value.empty()) continue;
    if (slash != std::string_view::npos && own.section != plain_name(key.substr(0, slash))) continue;
    if (first == nullptr) first = &own;
    if (own.section == first->section && own.value != first->value) {
      throw InputError(R"({} gives {} twice: "{:.40}" on line {}, and "{:.40}" on line {}. Remove one)",
                       path_.string(), last_part(key), first->value, first->line, own.value, own.line);
    }
  }
  return first;
}

std::string KeyValueFile::text(std::string_view key) const {
  const Entry* found = entry(key);
  return found == nullptr ? "" : found->value;
}

std::optional<double> KeyValueFile::find(std::string_view key) const {
  const Entry* found = entry(key);
  if (found == nullptr) return std::nullopt;
  const std::string_view value =
      unquoted(std::string_view(found->value).substr(0, found->value.find_first_of(";#")));
  const std::size_t space = std::min(value.find_first_of(" \t"), value.size());
  const auto number = parse_number(value.substr(0, space));
  // More digits after a space would be a separator of thousands.
  if (!number || value.find_first_of("0123456789", space) != std::string_view::npos) {
    throw InputError(
        "{}, line {}: {} is \"{:.60}\", which is no plain number. Write it without separators of thousands",
        path_.string(), found->line, last_part(key), found->value);
  }
  return number;
}

double KeyValueFile::need(std::string_view key) const {
  const auto value = find(key);
  if (!value) {
    const std::size_t slash = key.find('/');
    throw InputError("{} lacks {}{}. If it is cut off, copy it again", path_.string(), last_part(key),
                     slash == std::string_view::npos ? "" : fmt::format(" in [{}]", key.substr(0, slash)));
  }
  return *value;
}

Index KeyValueFile::need_count(std::string_view key) const {
  constexpr double kMost = 1 << 24;
  const double value = need(key);
  const std::string written = text(key);
  // "2.000" is two thousand to some and two to others.
  const bool grouped =
      value < 1000 && written.size() > 4 && written.find_first_of(".,") == written.size() - 4;
  if (value < 1 || value > kMost || value != std::floor(value) || grouped) {
    throw InputError("{}: {} must be a whole number above 0, with no separator, not \"{:.60}\"",
                     path_.string(), last_part(key), written);
  }
  return std::lround(value);
}

}  // namespace recon::io
