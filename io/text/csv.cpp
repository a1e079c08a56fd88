#include "io/text/csv.hpp"

#include <regex>

#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

/// Returns whether Excel would run the text as a formula, or show a number, a date or a truth value in its
/// place.
bool excel_would_change(const std::string& text) {
  if (text.find_first_of("=+-@\t\r") == 0) return true;
  static const std::regex stays("0|[1-9][0-9]{0,10}");
  static const std::regex changes(
      " *(true|false|\\(?[$]?[0-9.,][-0-9.,:/ ]*(e[-+]?[0-9]+|%|[ap]m?)?\\)?|"
      "[-0-9/ ]*(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|"
      "oct(ober)?|nov(ember)?|dec(ember)?)[-0-9/, ]*) *",
      std::regex::icase);
  constexpr std::size_t kLongestName = 255;
  return text.size() <= kLongestName && std::regex_match(text, changes) && !std::regex_match(text, stays);
}

}  // namespace

std::string text_cell(std::string_view bytes) {
  std::string text = utf8_name(bytes);
  if (excel_would_change(text)) text.insert(0, "'");
  if (text.find_first_of(",;\"\t\n\r") == std::string::npos) return text;
  replace_all(text, "\"", "\"\"");
  return '"' + text + '"';
}

std::string csv_file_text(std::string rows) {
  if (std::ranges::any_of(rows, [](unsigned char c) { return c >= 0x80; })) rows.insert(0, "\xEF\xBB\xBF");
  return rows;
}

}  // namespace recon::io
