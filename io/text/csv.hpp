#pragma once

#include <string>
#include <string_view>

namespace recon::io {

/// Gives a cell that a spreadsheet shows as this text, and never runs or takes for a number or a date.
std::string text_cell(std::string_view bytes);

/// Adds a byte-order mark if Excel needs one to read the rows as UTF-8.
std::string csv_file_text(std::string rows);

}  // namespace recon::io
