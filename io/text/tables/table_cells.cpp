#include "io/text/tables/table_cells.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool borders_a_cell(std::string_view text, std::size_t at) {
  return at >= text.size() || std::string_view("\n,;\t| ").find(text[at]) != std::string_view::npos;
}

/// Finds where the cell that begins here ends, if it is quoted. A lone quote, as for inches, begins no cell.
std::optional<std::size_t> closing_quote(std::string_view text, std::size_t at) {
  if (text[at] != '"' || !borders_a_cell(text, at - 1)) return std::nullopt;
  std::size_t end = text.find('"', at + 1);
  while (end < text.size() && text.substr(end).starts_with("\"\"")) end = text.find('"', end + 2);
  return end < text.size() && borders_a_cell(text, end + 1) ? std::optional(end) : std::nullopt;
}

/// A cell's label ends at its last colon or equals sign, or else before the first number after a blank.
std::size_t label_length(std::string_view cell) {
  if (!is_letter(cell.front()) || cell.starts_with("\u2212")) return 0;
  if (const std::size_t sign = cell.find_last_of(":="); sign < cell.size() - 1) return sign + 1;
  return cell.substr(0, cell.find_first_of(kDigits)).find_last_of(" \t") + 1;
}

}  // namespace

std::string with_ascii_forms(std::string text) {
  for (const char* space : {"\u00A0", "\u202F", "\u3000"}) replace_all(text, space, " ");
  // U+FF01 to U+FF5E stand in the order of "!" to "~".
  for (int n = 1; n <= '~' - ' ' && text.find('\xEF') != std::string::npos; ++n) {
    const std::string wide{'\xEF', static_cast<char>(0xBC + n / 64), static_cast<char>(0x80 + n % 64)};
    replace_all(text, wide, std::string(1, static_cast<char>(' ' + n)));
  }
  return text;
}

std::string without_digits(std::string text) {
  std::erase_if(text, [](char c) { return kDigits.find(c) != std::string_view::npos; });
  return text;
}

std::string join_quoted_lines(std::string_view text) {
  std::string joined;
  std::size_t owed_lines = 0;
  std::size_t quoted_until = 0;
  bool comment = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool quoted = at > 0 && at <= quoted_until;
    if (text[at] != '\n') {
      comment = comment || (!quoted && text[at] == '#' && (at == 0 || text[at - 1] == '\n'));
      if (!quoted && !comment) quoted_until = closing_quote(text, at).value_or(0);
      joined += text[at];
    } else if (quoted) {
      ++owed_lines;
      joined += ' ';
    } else {
      joined.append(std::exchange(owed_lines, 0) + 1, '\n');
      comment = false;
    }
  }
  return joined;
}

std::string_view without_comment(std::string_view line) {
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    quoted = quoted != (line[at] == '"');
    const bool in_a_name = at > 0 && (is_letter(line[at - 1]) || line[at - 1] == '_');
    if (line[at] == '#' && !quoted && !in_a_name) return line.substr(0, at);
  }
  return line;
}

std::vector<std::string> split_cells(std::string_view line, char separator) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (const char c : line) {
    if (c == '"') {
      quoted = !quoted;
    } else if (!quoted && (c == separator || (separator == ' ' && c == '\t'))) {
      if (separator != ' ' || !cells.back().empty()) cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  for (std::string& cell : cells) cell = std::string(trimmed(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::optional<double> parse_number(std::string_view field) {
  for (const std::string_view suffix : {":", "°", "deg"}) {
    if (field.ends_with(suffix)) field = trimmed(field.substr(0, field.size() - suffix.size()));
  }
  if (field.starts_with('+')) field.remove_prefix(1);
  if (field.ends_with(',')) return std::nullopt;
  std::string digits(field);
  replace_all(digits, "\u2212", "-");
  std::ranges::replace(digits, ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc{} || end != digits.data() + digits.size() || !std::isfinite(value))
    return std::nullopt;
  return value;
}

std::optional<CellNumber> number_in_cell(std::string_view cell) {
  if (cell.find_first_of(kDigits) == std::string_view::npos) return std::nullopt;
  if (const auto value = parse_number(cell)) return CellNumber{*value, {}, cell, {}};
  const std::string_view label = cell.substr(0, label_length(cell));
  const std::string_view rest = trimmed(cell.substr(label.size()));
  const std::string_view digits = rest.substr(0, rest.find_last_of(kDigits) + 1);
  const std::string_view unit = trimmed(rest.substr(digits.size()));
  const auto value = parse_number(digits);
  // Such a label or unit holds other cells, or the rest of a file's name.
  const bool one_cell = label.find_first_of("0123456789,;|\t") == std::string_view::npos &&
                        unit.find_first_of(".,;|\t ") == std::string_view::npos;
  if (!value || !one_cell) return std::nullopt;
  return CellNumber{*value, trimmed(label), digits, unit};
}

}  // namespace recon::io
