#pragma once

// These split the lines of a table into cells, and find the number in a cell.

#include <optional>
#include <string>
#include <vector>

namespace recon::io {

/// Turns non-breaking spaces, and the wide digits, letters and signs of East Asian keyboards, into ASCII's.
std::string with_ascii_forms(std::string text);

std::string without_digits(std::string text);

/// Joins the lines that a quoted cell spans. Empty lines follow them, so that later ones keep their numbers.
std::string join_quoted_lines(std::string_view text);

/// Returns the line up to the "#" that begins a comment.
std::string_view without_comment(std::string_view line);

/// Quotes protect separators. A space as the separator stands for any run of blanks.
std::vector<std::string> split_cells(std::string_view line, char separator);

/// Takes a decimal point or comma. The result is empty if the text is anything but one finite number.
std::optional<double> parse_number(std::string_view field);

/// Says what a cell such as "0.9", "angle: 0.9" or "0.9 rad" holds. The texts are parts of the cell.
struct CellNumber {
  double value = 0;
  std::string_view label;
  std::string_view digits;
  std::string_view unit;

  [[nodiscard]] bool is_plain() const { return label.empty() && unit.empty(); }
};

std::optional<CellNumber> number_in_cell(std::string_view cell);

}  // namespace recon::io
