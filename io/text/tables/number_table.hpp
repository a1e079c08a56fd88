#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/text/tables/table_cells.hpp"

namespace recon::io {

struct NumberColumn {
  std::string title;  ///< It joins the header and the label before each number, and may be empty.
  std::string unit;   ///< It follows each number, and may be empty.
  bool plain = true;  ///< The cells hold nothing but numbers.
  std::vector<double> values;
  /// If the column is not plain, this message may name a line whose cell is unlike the others.
  std::string flaw;

  /// Tells whether it counts the rows, from any whole number.
  [[nodiscard]] bool is_counter() const;
};

struct TextColumn {
  std::string title;
  std::vector<std::string> cells;
};

struct NumberTable {
  std::vector<NumberColumn> columns;  ///< There is at least one, with at least one row.
  std::vector<TextColumn> texts;      ///< Those that are the same in every row are left out.
  std::vector<std::string> preamble;  ///< These are the lines above the header, comments too.
  bool split_by_blanks = false;       ///< If so, any line of as many words passes for the header.
};

/// Reads a table as people and programs save one: with title lines, a header, comments, empty rows, columns
/// of text, and labels or units beside the numbers; split by semicolons, tabs, commas or spaces; with decimal
/// points or commas. Throws InputError, naming the line, if a row does not fit the others. Lines before the
/// first that has `header_word`, in lower case, are no part of the table.
NumberTable read_number_table(const std::filesystem::path& path, std::string_view header_word = {});

/// This is for a file whose format puts the values in that column.
std::vector<double> read_first_column(const std::filesystem::path& path);

}  // namespace recon::io
