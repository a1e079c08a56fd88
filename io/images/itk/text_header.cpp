#include "io/images/itk/text_header.hpp"

#include <functional>

#include "io/images/formats.hpp"
#include "io/system/input_file.hpp"
#include "io/system/limits.hpp"
#include "io/text/tables/number_table.hpp"
#include "io/text/text_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

/// Visits the lines until `visit` returns false. Lines end in LF, CR or both.
void for_header_lines(const std::filesystem::path& path, const std::function<bool(std::string_view)>& visit) {
  const InputFile file(path);
  std::size_t next = 0;
  for (Index bytes = 16384;; bytes *= 16) {
    const std::string start = file.start(std::min(bytes, kMostTextBytes + 1));
    const bool whole = std::ssize(start) == file.size();
    while (next < start.size()) {
      const std::size_t end = std::min(start.find_first_of("\r\n", next), start.size());
      if (end + 1 >= start.size() && !whole) break;
      const std::string_view line = std::string_view(start).substr(next, end - next);
      // The libraries would take the line to end there, and so see other fields than the checks do.
      if (line.find_first_not_of('\0', line.find('\0')) != std::string_view::npos) throw_damaged(path);
      if (!visit(line)) return;
      next = end + (start.compare(end, 2, "\r\n") == 0 ? 2 : 1);
    }
    require_at_most(path, std::ssize(start), kMostTextBytes, "bytes of header");
    if (whole) return;
  }
}

/// Teem hands a name with "%d" to sprintf, and MetaIO one with any "%".
void check_data_name(const std::filesystem::path& path, std::string_view line, bool always_pattern) {
  Index marks = 0;
  Index numbers = 0;
  bool wide = false;
  for (std::size_t at = 0; (at = line.find('%', at)) != std::string_view::npos; ++at, ++marks) {
    const std::size_t letter = line.find_first_not_of("0123456789", at + 1);
    if (letter >= line.size() || line[letter] != 'd') continue;
    ++numbers;
    wide = wide || letter > at + 3;
  }
  if ((always_pattern ? marks : numbers) > 0 && (marks > 1 || numbers == 0 || wide))
    throw InputError("{} names its data with a pattern that is not like slice%03d.raw", path.string());
}

}  // namespace

void check_nrrd_header(const std::filesystem::path& path) {
  // Teem quotes a field that it cannot parse, in a buffer of 1 KiB.
  constexpr Index kLongestField = 700;
  Index keys = 0;
  for_header_lines(path, [&](std::string_view line) {
    if (line.find(":=") < line.find(": ")) {
      require_at_most(path, ++keys, kMostHeaderKeys, "keys in its header");
    } else if (!line.starts_with('#') && !line.starts_with("content: ")) {
      require_at_most(path, std::ssize(line), kLongestField, "characters in one field");
      if (lower_case(line).starts_with("data")) check_data_name(path, line, false);
    }
    return !line.empty();
  });
}

std::string check_meta_image_header(const std::filesystem::path& path) {
  std::string data_name;
  Index keys = 0;
  bool after_bare_line = false;
  for_header_lines(path, [&](std::string_view line) {
    require_at_most(path, keys += line.empty() ? 0 : 1, kMostHeaderKeys, "keys in its header");
    const std::size_t sign = std::min(line.find_first_of("=:"), line.size());
    const std::string_view key = trimmed(line.substr(0, sign));
    // MetaIO fills its arrays with as many numbers as this says, whatever room they have.
    if (key == "NDims") {
      const auto count = parse_number(trimmed(line.substr(std::min(sign + 1, line.size()))));
      if (count != 2 && count != 3) throw_wrong_dimensions(path);
    }
    if (key != "ElementDataFile") {
      if (!trimmed(line).empty()) after_bare_line = sign == line.size();
      return true;
    }
    // MetaIO lets a line with no sign swallow the next key, and would then take the pixels for more header.
    if (after_bare_line) throw_damaged(path);
    check_data_name(path, line, true);
    data_name = trimmed(line.substr(std::min(sign + 1, line.size())));
    return false;
  });
  return data_name;
}

}  // namespace recon::io
