#include "io/text/number_table.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>
#include <tuple>

#include "io/text/text_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

/// Quotes protect separators. A space as the separator stands for any run of blanks.
std::vector<std::string> split_fields(std::string_view line, char separator) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  for (const char c : line) {
    if (c == '"') {
      quoted = !quoted;
    } else if (!quoted && (c == separator || (separator == ' ' && c == '\t'))) {
      if (separator != ' ' || !fields.back().empty()) fields.emplace_back();
    } else {
      fields.back() += c;
    }
  }
  for (std::string& field : fields) field = std::string(trimmed(field));
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

struct Row {
  std::size_t line = 0;
  std::vector<std::string> fields;
  std::vector<std::size_t> numeric;  // the places of the fields that are numbers
  std::vector<double> numbers;
  bool ends_empty = false;  // its last cells are empty, and are not among the fields
};

/// The table as it reads with one separator. The data rows are those with the commonest places of numbers.
struct Reading {
  std::vector<Row> rows;
  std::vector<std::size_t> places;
  std::size_t data_rows = 0;
  std::size_t first = 0;
  std::size_t last = 0;

  Reading(const std::vector<std::string_view>& lines, char separator) {
    std::map<std::vector<std::size_t>, std::size_t> counts;
    for (std::size_t line = 0; line < lines.size(); ++line) {
      Row row{line, split_fields(lines[line].substr(0, lines[line].find('#')), separator), {}, {}};
      if (lines[line].find_first_not_of(" \t,;\"") == std::string_view::npos || row.fields.empty()) continue;
      row.ends_empty = trimmed(lines[line]).ends_with(separator);
      for (std::size_t place = 0; place < row.fields.size(); ++place) {
        if (const auto number = parse_number(row.fields[place])) {
          row.numeric.push_back(place);
          row.numbers.push_back(*number);
        }
      }
      if (!row.numeric.empty() && ++counts[row.numeric] >= data_rows) {
        places = row.numeric;
        data_rows = counts[places];
        last = rows.size();
      }
      rows.push_back(std::move(row));
    }
    first = std::ranges::find(rows, places, &Row::numeric) - rows.begin();
  }

  /// Whether a row just before or after the data is one of them with a bad cell, and no title or footer.
  [[nodiscard]] bool is_broken(const Row& row, const Row& neighbour) const {
    if (row.numeric.empty() || places.size() < 2) return false;
    const bool counts_on =
        row.numeric[0] == places[0] && std::abs(row.numbers[0] - neighbour.numbers[0]) == 1;
    return counts_on || (places.size() > 3 && row.numeric.size() + 1 >= places.size());
  }

  /// Higher is more believable.
  [[nodiscard]] auto merit() const {
    const auto words = data_rows > 0 ? std::ssize(rows[first].fields) - std::ssize(places) : 0;
    return std::tuple(data_rows, places.size(), -words);
  }

  [[nodiscard]] std::vector<NumberColumn> columns() const {
    std::vector<NumberColumn> result(places.size());
    const std::size_t titles = first > 0 ? rows[first - 1].fields.size() : 0;
    const std::size_t cells = rows[first].fields.size();
    const bool has_header = titles == cells || (titles > cells && rows[first].ends_empty);
    for (std::size_t n = 0; n < places.size(); ++n) {
      if (has_header) result[n].title = rows[first - 1].fields[places[n]];
      for (const Row& row : rows) {
        if (row.numeric == places) result[n].values.push_back(row.numbers[n]);
      }
    }
    return result;
  }
};

/// Lines such as "3,25" may hold two whole numbers or one with a decimal comma.
bool comma_separates(const Reading& by_comma, const std::filesystem::path& path) {
  const std::vector<NumberColumn> columns = by_comma.columns();
  // A decimal comma stands between digits alone.
  const auto could_be_one_number = [&](const Row& row) {
    return row.numeric != by_comma.places ||
           (row.fields.size() == 2 &&
            (row.fields[0] + row.fields[1]).find_first_of(".eE") == std::string::npos);
  };
  if (columns.size() != 2 || !std::ranges::all_of(by_comma.rows, could_be_one_number)) return true;
  const std::vector<double>& second = columns[1].values;
  const bool padded = std::ranges::any_of(by_comma.rows, [&](const Row& row) {
    return row.numeric == by_comma.places && row.fields[1].size() > 1 && row.fields[1].starts_with('0');
  });
  const bool titled = !columns[0].title.empty();
  const bool indexed =
      columns[0].is_counter() && !padded && std::ranges::min(second) < std::ranges::max(second);
  if (!indexed && !titled) return false;
  if (indexed && (titled || std::ranges::is_sorted(second) || std::ranges::is_sorted(second, std::greater{})))
    return true;
  const Row& row = by_comma.rows[by_comma.last];
  throw InputError(
      "{}, line {}: \"{},{}\" may be two numbers, or one with a decimal comma. Use decimal points, or "
      "semicolons between the columns",
      path.string(), row.line + 1, row.fields[0], row.fields[1]);
}

}  // namespace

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

bool NumberColumn::is_counter() const {
  const auto is_break = [](double a, double b) { return b != a + 1; };
  return values.front() == std::floor(values.front()) &&
         std::ranges::adjacent_find(values, is_break) == values.end();
}

std::vector<NumberColumn> read_number_table(const std::filesystem::path& path, std::string_view header_word) {
  std::string text = read_text(path);
  if (const std::size_t header = header_word.empty() ? 0 : lower_case(text).find(header_word);
      header != std::string::npos) {
    // Blanked and not cut, so that the lines keep their numbers.
    const auto start =
        text.begin() + static_cast<std::ptrdiff_t>(header == 0 ? 0 : text.rfind('\n', header) + 1);
    std::replace_if(text.begin(), start, [](char c) { return c != '\n'; }, ' ');
  }
  replace_all(text, "\u00A0", " ");
  const std::vector<std::string_view> lines = split(text, '\n');

  Reading best(lines, ';');
  for (const char separator : {'\t', ' ', '|', ','}) {
    Reading other(lines, separator);
    if (other.merit() <= best.merit()) continue;
    if (separator == ',' && other.data_rows == best.data_rows && !comma_separates(other, path)) continue;
    best = std::move(other);
  }
  if (best.data_rows == 0) throw InputError("{} holds no numbers", path.string());

  const std::vector<Row>& rows = best.rows;
  const bool before = best.first > 0 && best.is_broken(rows[best.first - 1], rows[best.first]);
  const bool after = best.last + 1 < rows.size() && best.is_broken(rows[best.last + 1], rows[best.last]);
  for (std::size_t n = best.first - (before ? 1 : 0); n <= best.last + (after ? 1 : 0); ++n) {
    const Row& row = rows[n];
    if (row.numeric != best.places) {
      throw InputError("{}, line {}: expected {} number{} as on line {}, but found \"{:.80}\"", path.string(),
                       row.line + 1, best.places.size(), best.places.size() == 1 ? "" : "s",
                       rows[best.first].line + 1, lines[row.line]);
    }
  }
  return best.columns();
}

}  // namespace recon::io
