#include "io/text/tables/view_tables.hpp"

#include <functional>

#include "io/text/tables/column_titles.hpp"
#include "io/text/text_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

using IsWanted = bool (*)(const NumberColumn&);

/// Says how the one column that a table is read for is recognised.
struct WantedColumn {
  std::string_view name;
  IsWanted is_called_so;
  /// If a column passes `is_exact`, the others must pass `is_rival` to stay in the choice.
  IsWanted is_exact = [](const NumberColumn&) { return false; };
  IsWanted is_rival = is_called_so;
};

/// Sorts a table's columns into the values, the indices and the rest.
class ColumnChoice {
 public:
  ColumnChoice(const std::filesystem::path& path, std::string_view header_word, std::size_t wanted)
      : path_(path),
        table_(read_number_table(path, header_word)),
        wanted_(wanted),
        columns_(table_.columns) {}

  [[nodiscard]] const NumberTable& table() const { return table_; }
  [[nodiscard]] const std::vector<NumberColumn>& columns() const { return columns_; }

  /// Leaves at least as many as are wanted, or else does nothing.
  template <class Test>
  void drop(const Test& unwanted) {
    if (columns_.size() - std::ranges::count_if(columns_, unwanted) >= wanted_)
      std::erase_if(columns_, unwanted);
  }

  /// An index has a title that says so, or stands first.
  void take_out_indices(IsWanted is_wanted) {
    for (auto column = columns_.begin(); column != columns_.end() && columns_.size() > wanted_;) {
      const bool first = column == columns_.begin() && (indices_.empty() || wanted_ > 1);
      const bool only_one_wanted = is_wanted(*column) && std::ranges::count_if(columns_, is_wanted) == 1;
      if ((first || is_called_index(*column)) && !only_one_wanted && is_index(*column)) {
        indices_.push_back(std::move(*column));
        column = columns_.erase(column);
      } else {
        ++column;
      }
    }
  }

  /// Returns the columns that are left, with their rows in the order of the views.
  [[nodiscard]] std::vector<NumberColumn> by_view(ImageFiles images) const {
    const std::vector<std::size_t> rows = rows_by_view(table_, indices_, images, path_);
    std::vector<NumberColumn> sorted = columns_;
    for (NumberColumn& column : sorted) {
      if (!column.flaw.empty()) throw InputError("{}", column.flaw);
      const std::vector<double> values = std::exchange(column.values, {});
      for (const std::size_t row : rows) column.values.push_back(values[row]);
    }
    return sorted;
  }

 private:
  std::filesystem::path path_;
  NumberTable table_;
  std::size_t wanted_;
  std::vector<NumberColumn> columns_;
  std::vector<NumberColumn> indices_;
};

bool is_constant_column(const NumberColumn& column) {
  return std::ranges::adjacent_find(column.values, std::not_equal_to{}) == column.values.end();
}

/// The label of a number that could not be told apart from its neighbours must not be passed over.
void refuse_unread_label(const NumberTable& table, std::string_view name, const std::filesystem::path& path) {
  for (const TextColumn& column : table.texts) {
    std::string cell = lower_case(column.cells.front());
    std::erase(cell, ' ');
    if (cell.find(fmt::format("{}:", name)) != std::string::npos ||
        cell.find(fmt::format("{}=", name)) != std::string::npos)
      throw InputError(
          "{}: the {} in \"{:.80}\" cannot be read. Put one kind of separator between all the values",
          path.string(), name, column.cells.front());
  }
}

/// Picks the column that has the wanted title, or else the only one that is no index, reading or constant.
NumberColumn pick_column(ColumnChoice& choice, const WantedColumn& wanted, ImageFiles images,
                         const std::filesystem::path& path) {
  const IsWanted is_wanted = wanted.is_called_so;
  const std::vector<NumberColumn>& columns = choice.columns();
  if (columns.front().values.size() == 1 && columns.size() > 2) {
    NumberColumn across = columns.front();
    for (const NumberColumn& column : std::span(columns).subspan(1))
      across.values.push_back(column.values.front());
    return across;
  }
  // Over "0 0.0", a line such as "Angle table" is no header.
  const bool doubtful = choice.table().split_by_blanks && columns.size() == 2 && is_index(columns[0]) &&
                        is_wanted(columns[0]) && !is_called_a_reading(columns[1]) &&
                        !is_called_index(columns[1]);
  choice.take_out_indices(is_wanted);
  if (!doubtful) choice.drop(std::not_fn(is_wanted));
  choice.drop(is_constant_column);
  if (!doubtful && std::ranges::any_of(columns, wanted.is_exact)) choice.drop(std::not_fn(wanted.is_rival));
  choice.drop([&](const NumberColumn& column) { return !is_wanted(column) && is_called_a_reading(column); });
  if (columns.size() > 1) {
    throw InputError(
        "{} has {} columns that could hold the values. Delete the others, or add a header line in which "
        "only the right one is called \"{}\"",
        path.string(), columns.size(), wanted.name);
  }
  const NumberColumn& column = columns.front();
  if (!is_wanted(column)) {
    refuse_unread_label(choice.table(), wanted.name, path);
    if ((is_called_index(column) && is_index(column)) ||
        (choice.table().columns.size() > 1 && !column.plain && is_called_a_reading(column)))
      throw InputError("{} has only the column \"{}\". The {} column is missing or empty", path.string(),
                       column.title, wanted.name);
  }
  return std::move(choice.by_view(images).front());
}

/// This is for tables in which the place of a number says what it is.
void keep_in_place(ColumnChoice& choice) {
  choice.take_out_indices([](const NumberColumn&) { return false; });
  choice.drop(is_called_a_reading);
  choice.drop([](const NumberColumn& column) { return !column.plain; });
}

}  // namespace

std::vector<double> read_angles_deg(const std::filesystem::path& path, ImageFiles images,
                                    std::string_view header_word) {
  ColumnChoice choice(path, header_word, 1);
  // Beside "Angle", a column such as "Wobble (mrad)" has only its unit to speak for it.
  const WantedColumn angle_column{"angle", is_called_angle, is_called_just_angle, title_has_angle_word};
  NumberColumn column = pick_column(choice, angle_column, images, path);
  const double unit = degrees_per_unit(column, choice.table(), path);
  for (double& angle : column.values) angle *= unit;
  return std::move(column.values);
}

std::vector<double> read_exposures(const std::filesystem::path& path, ImageFiles images) {
  const auto is_exposure = [](const NumberColumn& column) {
    return title_has(column, {"exposure", "mas"}) || lower_case(column.unit) == "mas";
  };
  ColumnChoice choice(path, {}, 1);
  std::vector<double> values = pick_column(choice, {"exposure", is_exposure}, images, path).values;
  const auto bad = std::ranges::find_if(values, [](double value) { return value <= 0; });
  if (bad != values.end()) {
    throw InputError("{}: the exposure of view {} is {}, but it must be above 0", path.string(),
                     bad - values.begin(), *bad);
  }
  return values;
}

std::vector<std::array<double, 2>> read_shifts_px(const std::filesystem::path& path, ImageFiles images) {
  ColumnChoice choice(path, {}, 2);
  keep_in_place(choice);
  choice.drop([](const NumberColumn& column) { return column.is_counter(); });
  const std::vector<NumberColumn> columns = choice.by_view(images);
  // An index and one shift are no pair.
  const auto counts = [](const NumberColumn& column) {
    return column.values.size() > 1 && (column.is_counter() || (is_called_index(column) && is_index(column)));
  };
  if (const Index found = std::ssize(columns) - std::ranges::count_if(columns, counts);
      columns.size() != 2 || found != 2) {
    throw InputError("{}: a shift is two numbers, columns and then rows, but besides any index a line has {}",
                     path.string(), found);
  }
  if (std::ranges::any_of(
          columns, [](const NumberColumn& column) { return stated_length_unit_mm(column).has_value(); }))
    throw InputError("{} gives its shifts as lengths, but they must be in pixels", path.string());
  // Titles overrule the order.
  const auto is_rows = [](const NumberColumn& column) {
    const std::string title = lower_case(column.title);
    return title_has(column, {"row", "vertical", "dy", "_y", " y"}) ||
           (title.starts_with('y') && (title.size() == 1 || !is_letter(title[1])));
  };
  const std::size_t first = is_rows(columns.front()) && !is_rows(columns.back()) ? 1 : 0;
  std::vector<std::array<double, 2>> shifts(columns.front().values.size());
  for (std::size_t view = 0; view < shifts.size(); ++view) {
    for (std::size_t n = 0; n < columns.size(); ++n) shifts[view][(first + n) % 2] = columns[n].values[view];
  }
  return shifts;
}

std::vector<ViewNumbers> read_view_numbers(const std::filesystem::path& path, ImageFiles images) {
  ColumnChoice choice(path, {}, 12);
  keep_in_place(choice);
  if (choice.columns().size() != 12) {
    throw InputError("{} has {} numbers a line, but each view needs one line of 12", path.string(),
                     choice.columns().size());
  }
  const std::vector<NumberColumn> columns = choice.by_view(images);
  std::vector<ViewNumbers> rows(columns.front().values.size());
  for (std::size_t n = 0; n < 12; ++n) {
    const double unit = stated_length_unit_mm(columns[n]).value_or(1);
    for (std::size_t row = 0; row < rows.size(); ++row) rows[row][n] = columns[n].values[row] * unit;
  }
  return rows;
}

}  // namespace recon::io
