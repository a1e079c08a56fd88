#include "io/text/tables/number_table.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <tuple>

#include "io/text/text_file.hpp"
#include "io/text/units.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

using Lines = std::vector<std::string_view>;

/// Stands for blanks, with or without a comma or a semicolon before them, as in the lines of a log.
constexpr char kLooseSeparator = '\0';

std::vector<std::string> cells_of(std::string_view line, char separator) {
  if (separator != kLooseSeparator) return split_cells(line, separator);
  std::string blanked(line);
  for (const char* mark : {", ", "; "}) replace_all(blanked, mark, " ");
  return split_cells(blanked, ' ');
}

/// Cells whose numbers have one label and one unit are of one kind. It is empty for a cell with no number.
std::string kind_of(std::string_view cell) {
  const auto number = number_in_cell(cell);
  return number ? fmt::format("{}\n{}", number->label, number->unit) : "";
}

bool is_short_title(std::string_view cell) {
  return !cell.empty() && cell.size() <= 3 && is_letter(cell.front()) && !angle_unit_deg(cell);
}

bool may_be_a_unit(std::string_view cell) {
  return cell.size() <= 3 || cell.find_first_of("([") == 0 || angle_unit_deg(cell);
}

bool is_label(std::string_view cell) {
  return (cell.ends_with(':') || cell.ends_with('=')) &&
         cell.find_first_of("0123456789") == std::string::npos;
}

/// A shape lists the places of a row's plain numbers, each with any label in the cell before it. A row that
/// has none is known by the kinds of its other numbers.
using Shape = std::vector<std::pair<std::size_t, std::string>>;

struct Row {
  std::size_t line = 0;
  std::vector<std::string> cells;
  Shape shape;
  bool plain = false;

  Row(std::size_t number, std::vector<std::string> split) : line(number), cells(std::move(split)) {
    for (std::size_t place = 0; place < cells.size(); ++place) {
      if (parse_number(cells[place])) shape.emplace_back(place, is_label(at(place - 1)) ? at(place - 1) : "");
    }
    plain = !shape.empty();
    for (std::size_t place = 0; !plain && place < cells.size(); ++place) {
      if (std::string kind = kind_of(cells[place]); !kind.empty()) shape.emplace_back(place, std::move(kind));
    }
  }

  [[nodiscard]] std::string_view at(std::size_t place) const {
    return place < cells.size() ? std::string_view(cells[place]) : "";
  }
  [[nodiscard]] CellNumber number(std::size_t place) const {
    return number_in_cell(at(place)).value_or(CellNumber{NAN, {}, {}, {}});
  }
};

/// Holds the table as it reads with one separator. The data rows are those of the commonest shape.
class Reading {
 public:
  Reading(const std::filesystem::path& path, const Lines& lines, char separator)
      : path_(&path), lines_(&lines), separator_(separator) {
    for (std::size_t line = 0; line < lines.size(); ++line) {
      if (lines[line].find_first_not_of(" \t,;\"") == std::string_view::npos) continue;
      Row row(line, cells_of(without_comment(lines[line]), separator));
      if (!row.cells.empty()) rows_.push_back(std::move(row));
    }
    find_data();
    if (!data_.empty()) find_numbers();
  }

  /// A higher merit is more believable.
  [[nodiscard]] auto merit() const {
    const auto words = data_.empty() ? 0 : std::ssize(first().cells) - std::ssize(kinds_);
    return std::tuple(data_.size(), kinds_.size(), -words);
  }
  [[nodiscard]] std::size_t data_rows() const { return data_.size(); }

  /// In a reading by commas, lines such as "3,25" may hold two whole numbers or one with a decimal comma.
  [[nodiscard]] bool comma_separates() const {
    if (kinds_.size() != 2 || !may_be_one_number(0) ||
        std::ranges::any_of(data_, [&](std::size_t n) { return rows_[n].cells.size() != 2; }))
      return true;
    const NumberTable both = table();
    const std::vector<double>& second = both.columns[1].values;
    const bool padded = std::ranges::any_of(data_, [&](std::size_t n) {
      const std::string_view digits = rows_[n].number(1).digits;
      return digits.size() > 1 && digits.starts_with('0');
    });
    const bool titled = !header().second.empty();
    const bool indexed =
        both.columns[0].is_counter() && !padded && std::ranges::min(second) < std::ranges::max(second);
    if (!indexed && !titled) return false;
    if (indexed &&
        (titled || std::ranges::is_sorted(second) || std::ranges::is_sorted(second, std::greater{})))
      return true;
    throw_comma_is_ambiguous(0);
  }

  /// Throws InputError for a row among the data that is unlike them.
  void check_rows() const {
    const std::size_t top = data_.front();
    const std::size_t bottom = data_.back();
    const bool before = top > 0 && is_broken(rows_[top - 1], rows_[top]);
    const bool after = bottom + 1 < rows_.size() && is_broken(rows_[bottom + 1], rows_[bottom]);
    for (std::size_t n = top - (before ? 1 : 0); n <= bottom + (after ? 1 : 0); ++n) {
      if (rows_[n].shape != first().shape) throw InputError("{}", unlike(rows_[n], first()));
    }
    for (const auto& [place, kind] : kinds_) {
      if (separator_ == ',' && !first().number(place).label.empty() && may_be_one_number(place) &&
          !number_column(place).is_counter())
        throw_comma_is_ambiguous(place);
    }
  }

  [[nodiscard]] NumberTable table() const {
    NumberTable table;
    auto [top, titles] = header();
    titles.resize(first().cells.size());
    const std::vector<std::string> labels = label_cells();
    for (std::size_t place = 0; place < titles.size(); ++place) {
      if (kinds_.contains(place)) {
        NumberColumn& column = table.columns.emplace_back(number_column(place));
        column.title = trimmed(fmt::format("{} {}{}", titles[place], labels[place], column.title));
      } else if (!is_constant(place)) {
        TextColumn& column = table.texts.emplace_back(titles[place], std::vector<std::string>{});
        for (const std::size_t n : data_) column.cells.emplace_back(rows_[n].at(place));
      }
    }
    for (const std::string_view line : std::span(*lines_).first(top)) {
      if (!trimmed(line).empty()) table.preamble.emplace_back(line);
    }
    table.split_by_blanks = separator_ == ' ';
    return table;
  }

 private:
  [[nodiscard]] const Row& first() const { return rows_[data_.front()]; }

  void find_data() {
    std::map<Shape, std::size_t> counts;
    const Row* usual = nullptr;
    const auto weight = [&](const Row& row) { return std::pair(counts[row.shape], row.plain); };
    for (const Row& row : rows_) {
      if (row.shape.empty()) continue;
      ++counts[row.shape];
      if (usual == nullptr || weight(row) >= weight(*usual)) usual = &row;
    }
    for (std::size_t n = 0; usual != nullptr && n < rows_.size(); ++n) {
      if (rows_[n].shape == usual->shape) data_.push_back(n);
    }
  }

  /// A place holds numbers if most of its cells are of one kind.
  void find_numbers() {
    std::map<std::pair<std::size_t, std::string>, std::size_t> counts;
    for (const std::size_t n : data_) {
      for (std::size_t place = 0; place < std::min(rows_[n].cells.size(), first().cells.size()); ++place) {
        const std::string kind = kind_of(rows_[n].cells[place]);
        if (!kind.empty() && 2 * ++counts[{place, kind}] > data_.size()) kinds_.try_emplace(place, kind, n);
      }
    }
  }

  [[nodiscard]] bool is_constant(std::size_t place) const {
    return std::ranges::all_of(data_, [&](std::size_t n) { return rows_[n].at(place) == first().at(place); });
  }

  /// Tells whether a row next to the data is one of them with a bad cell, and no title or footer.
  [[nodiscard]] static bool is_broken(const Row& row, const Row& neighbour) {
    const Shape& shape = neighbour.shape;
    if (row.shape.empty() || shape.size() < 2) return false;
    const std::size_t place = shape[0].first;
    const bool counts_on =
        row.shape[0] == shape[0] && std::abs(row.number(place).value - neighbour.number(place).value) == 1;
    const bool lacks_one = row.plain && row.shape.size() + 1 >= shape.size();
    const bool looks_alike = neighbour.cells.size() > 2 && row.cells.size() <= neighbour.cells.size() &&
                             row.shape.size() < shape.size() &&
                             without_digits(row.cells[0]) == without_digits(neighbour.cells[0]) &&
                             row.cells.size() > 2;
    return counts_on || (lacks_one && (shape.size() > 3 || looks_alike));
  }

  [[nodiscard]] std::string unlike(const Row& row, const Row& model) const {
    return fmt::format("{}, line {}: expected {} number{} as on line {}, but found \"{:.80}\"",
                       path_->string(), row.line + 1, kinds_.size(), kinds_.size() == 1 ? "" : "s",
                       model.line + 1, (*lines_)[row.line]);
  }

  /// A decimal comma stands between digits alone.
  [[nodiscard]] bool may_be_one_number(std::size_t place) const {
    return kinds_.contains(place) && kinds_.contains(place + 1) &&
           std::ranges::all_of(data_, [&](std::size_t n) {
             const CellNumber whole = rows_[n].number(place);
             const CellNumber part = rows_[n].number(place + 1);
             return whole.unit.empty() && part.label.empty() &&
                    fmt::format("{}{}", whole.digits, part.digits).find_first_of(".eE") == std::string::npos;
           });
  }

  [[noreturn]] void throw_comma_is_ambiguous(std::size_t place) const {
    const Row& row = rows_[data_.back()];
    throw InputError(
        "{}, line {}: \"{},{}\" may be two numbers, or one with a decimal comma. Use decimal points, or "
        "semicolons between the columns",
        path_->string(), row.line + 1, row.at(place), row.at(place + 1));
  }

  /// Finds the header's line and titles, or else the first line of the data and no titles. A header may be
  /// written as a comment, or have a row of units below it.
  [[nodiscard]] std::pair<std::size_t, std::vector<std::string>> header() const {
    const std::size_t cells = first().cells.size();
    const bool ends_empty = trimmed((*lines_)[first().line]).ends_with(separator_);
    const auto fits = [&](const auto& titles) {
      return titles.size() == cells || (titles.size() > cells && ends_empty);
    };
    const Row* above = data_.front() > 0 ? &rows_[data_.front() - 1] : nullptr;
    if (data_.front() > 1 && std::ranges::all_of(above->cells, may_be_a_unit)) {
      const Row& upper = rows_[data_.front() - 2];
      std::vector<std::string> titles = upper.cells;
      for (std::size_t place = 0; place < titles.size(); ++place) (titles[place] += ' ') += above->at(place);
      if (!upper.plain && fits(titles) && !std::ranges::all_of(above->cells, is_short_title))
        return {upper.line, titles};
    }
    if (above != nullptr && fits(above->cells)) return {above->line, above->cells};
    for (std::size_t line = first().line; line-- > 0;) {
      const std::string_view text = trimmed((*lines_)[line]);
      if (text.empty()) continue;
      for (const std::string_view titled : {text.substr(text.starts_with('#') ? 1 : 0), text}) {
        if (auto titles = cells_of(titled, separator_); fits(titles)) return {line, std::move(titles)};
      }
      break;
    }
    return {first().line, {}};
  }

  [[nodiscard]] bool is_unit_cell(std::size_t place) const {
    return place > 0 && kinds_.contains(place - 1) && angle_unit_deg(first().at(place)) && is_constant(place);
  }

  /// Finds, by place, the words that stand before a number in every row, as in "view 3 angle 2.7". Without a
  /// colon or an equals sign, they are labels only if each number after the first has some.
  [[nodiscard]] std::vector<std::string> label_cells() const {
    std::vector<std::string> labels(first().cells.size());
    std::string words;
    bool each_has_some = true;
    for (std::size_t place = 0; place < labels.size(); ++place) {
      if (kinds_.contains(place)) {
        each_has_some = each_has_some && (!words.empty() || place == kinds_.begin()->first);
        labels[place] = std::exchange(words, "");
      } else {
        words =
            is_constant(place) && !is_unit_cell(place) ? std::move(words) + first().cells[place] + ' ' : "";
      }
    }
    for (std::string& label : labels) {
      if (!each_has_some && !label.ends_with(": ") && !label.ends_with("= ")) label.clear();
    }
    return labels;
  }

  [[nodiscard]] NumberColumn number_column(std::size_t place) const {
    const auto& [kind, example] = kinds_.at(place);
    const CellNumber model = rows_[example].number(place);
    NumberColumn column{std::string(model.label), std::string(model.unit), model.is_plain(), {}, {}};
    if (column.plain && (model.digits.ends_with("°") || model.digits.ends_with("deg"))) column.unit = "deg";
    if (column.unit.empty() && is_unit_cell(place + 1)) column.unit = first().at(place + 1);
    for (const std::size_t n : data_) {
      column.values.push_back(rows_[n].number(place).value);
      if (!column.plain && column.flaw.empty() && kind_of(rows_[n].at(place)) != kind)
        column.flaw = unlike(rows_[n], rows_[example]);
    }
    return column;
  }

  const std::filesystem::path* path_;
  const Lines* lines_;
  char separator_;
  std::vector<Row> rows_;
  std::vector<std::size_t> data_;  // These index rows_.
  /// Each place that holds numbers has their kind here, and a row that has one.
  std::map<std::size_t, std::pair<std::string, std::size_t>> kinds_;
};

}  // namespace

bool NumberColumn::is_counter() const {
  const auto is_break = [](double a, double b) { return b != a + 1; };
  return values.front() == std::floor(values.front()) &&
         std::ranges::adjacent_find(values, is_break) == values.end();
}

NumberTable read_number_table(const std::filesystem::path& path, std::string_view header_word) {
  std::string text = join_quoted_lines(with_ascii_forms(read_text(path)));
  if (const std::size_t header = header_word.empty() ? 0 : lower_case(text).find(header_word);
      header != std::string::npos) {
    // The lines are blanked and not cut, so that they keep their numbers.
    const auto start =
        text.begin() + static_cast<std::ptrdiff_t>(header == 0 ? 0 : text.rfind('\n', header) + 1);
    std::replace_if(text.begin(), start, [](char c) { return c != '\n'; }, ' ');
  }
  const Lines lines = split(text, '\n');

  Reading best(path, lines, ';');
  for (const char separator : {'\t', ' ', '|', ',', kLooseSeparator}) {
    if (text.find(separator == kLooseSeparator ? ' ' : separator) == std::string::npos) continue;
    Reading other(path, lines, separator);
    if (other.merit() <= best.merit()) continue;
    if (separator == ',' && other.data_rows() == best.data_rows() && !other.comma_separates()) continue;
    best = std::move(other);
  }
  if (best.data_rows() == 0) throw InputError("{} holds no numbers", path.string());
  best.check_rows();
  return best.table();
}

std::vector<double> read_first_column(const std::filesystem::path& path) {
  NumberColumn column = std::move(read_number_table(path).columns.front());
  if (!column.flaw.empty()) throw InputError("{}", column.flaw);
  return std::move(column.values);
}

}  // namespace recon::io
