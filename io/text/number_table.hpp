#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace recon::io {

struct NumberColumn {
  std::string title;  ///< empty if the table has no header
  std::vector<double> values;

  /// Whether it counts the rows, from any whole number.
  [[nodiscard]] bool is_counter() const;
};

/// The numeric columns of a table as people and programs save one: with title lines, a header, comments,
/// empty rows and columns of text; split by semicolons, tabs, commas or spaces; with decimal points or
/// commas. Throws InputError, naming the line, if a row does not fit the others.
/// Lines before the first that has `header_word`, in lower case, are no part of the table.
std::vector<NumberColumn> read_number_table(const std::filesystem::path& path,
                                            std::string_view header_word = {});

/// With a decimal point or comma; empty if the text is anything but one finite number.
std::optional<double> parse_number(std::string_view field);

}  // namespace recon::io
