#include "io/text/view_tables.hpp"

#include <initializer_list>

#include "io/text/number_table.hpp"
#include "io/text/text_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

bool title_has(const NumberColumn& column, std::initializer_list<std::string_view> words) {
  const std::string title = lower_case(column.title);
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return title.find(word) != std::string::npos; });
}

/// The column whose title has one of `words`, or else the only one that is neither an index nor constant.
NumberColumn pick_column(const std::filesystem::path& path, std::initializer_list<std::string_view> words,
                         std::string_view header_word = {}) {
  std::vector<NumberColumn> columns = read_number_table(path, header_word);
  if (columns.front().values.size() == 1 && columns.size() > 2) {
    NumberColumn across;
    for (const NumberColumn& column : columns) across.values.push_back(column.values.front());
    return across;
  }
  // Each step is skipped if it would leave nothing.
  const auto drop = [&](const auto& unwanted) {
    if (!std::ranges::all_of(columns, unwanted)) std::erase_if(columns, unwanted);
  };
  drop([&](const NumberColumn& column) { return !title_has(column, words); });
  if (columns.size() > 1 && columns.front().is_counter()) columns.erase(columns.begin());
  drop([](const NumberColumn& column) {
    return std::ranges::min(column.values) == std::ranges::max(column.values);
  });
  if (columns.size() > 1) {
    throw InputError(
        "{} has {} columns that could hold the values. Delete the others, or add a header line in which "
        "only the right one is called \"{}\"",
        path.string(), columns.size(), *words.begin());
  }
  if (columns.front().is_counter() && !title_has(columns.front(), words) &&
      title_has(columns.front(), {"index", "nr", "no", "num", "view", "proj", "frame", "image"})) {
    throw InputError(
        "{} has only the column \"{}\", which counts the rows. The {} column is missing or empty",
        path.string(), columns.front().title, *words.begin());
  }
  return std::move(columns.front());
}

}  // namespace

std::vector<double> read_angles_deg(const std::filesystem::path& path, std::string_view header_word) {
  return pick_column(path, {"angle", "winkel", "theta", "rotation", "deg", "°"}, header_word).values;
}

std::vector<double> read_exposures(const std::filesystem::path& path) {
  std::vector<double> values = pick_column(path, {"exposure", "mas"}).values;
  const auto bad = std::ranges::find_if(values, [](double value) { return value <= 0; });
  if (bad != values.end()) {
    throw InputError("{}: the exposure of view {} is {}, but it must be above 0", path.string(),
                     bad - values.begin(), *bad);
  }
  return values;
}

std::vector<std::array<double, 2>> read_shifts_px(const std::filesystem::path& path) {
  std::vector<NumberColumn> columns = read_number_table(path);
  const auto index = std::ranges::find_if(columns, &NumberColumn::is_counter);
  if (columns.size() > 1 && index != columns.end()) columns.erase(index);
  if (columns.size() != 2) {
    throw InputError("{}: a shift is two numbers, columns and then rows, but besides any index a line has {}",
                     path.string(), columns.size());
  }
  // Titles overrule the order.
  const auto is_rows = [](const NumberColumn& column) {
    const std::string title = lower_case(column.title);
    return title_has(column, {"row", "vertical", "dy", "_y", " y"}) || title == "y" ||
           title.starts_with("y ") || title.starts_with("y_");
  };
  const std::size_t first = is_rows(columns.front()) && !is_rows(columns.back()) ? 1 : 0;
  std::vector<std::array<double, 2>> shifts(columns.front().values.size());
  for (std::size_t view = 0; view < shifts.size(); ++view) {
    for (std::size_t n = 0; n < columns.size(); ++n) shifts[view][(first + n) % 2] = columns[n].values[view];
  }
  return shifts;
}

std::vector<ViewNumbers> read_view_numbers(const std::filesystem::path& path) {
  std::vector<NumberColumn> columns = read_number_table(path);
  if (columns.size() == 13 && columns.front().is_counter()) columns.erase(columns.begin());
  if (columns.size() != 12) {
    throw InputError("{} has {} numbers a line, but each view needs one line of 12", path.string(),
                     columns.size());
  }
  std::vector<ViewNumbers> rows(columns.front().values.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t n = 0; n < 12; ++n) rows[row][n] = columns[n].values[row];
  }
  return rows;
}

}  // namespace recon::io
