#include "io/system/limits.hpp"

#include "recon/core/error.hpp"
#include "recon/core/memory.hpp"

namespace recon::io {
namespace {

/// Returns the place of the last character of the string, or TOML's comment, that begins at `start`.
std::size_t end_of_quoted(std::string_view text, std::size_t start) {
  const char quote = text[start];
  if (quote == '#') return std::min(text.find('\n', start), text.size()) - 1;
  const std::string three(3, quote);
  const bool many_lines = text.substr(start).starts_with(three);
  for (std::size_t at = start + (many_lines ? 3 : 1); at < text.size(); ++at) {
    if (text[at] == '\\' && quote == '"') {
      ++at;
    } else if (many_lines && text.substr(at).starts_with(three)) {
      return std::min(text.find_first_not_of(quote, at), text.size()) - 1;
    } else if (!many_lines && (text[at] == quote || text[at] == '\n')) {
      return at;
    }
  }
  return text.size();
}

}  // namespace

void require_at_most(const std::filesystem::path& file, Index count, Index most, std::string_view what) {
  if (count > most)
    throw InputError("{} has more than {} {}, which is recon's limit. It may be damaged", file.string(), most,
                     what);
}

void require_holds(const std::filesystem::path& file, Index claimed, Index stored, Index most_ratio) {
  if (claimed / most_ratio <= stored) return;
  throw InputError(
      "{} claims {} of pixels, which its {} cannot hold. It is damaged or cut off; copy it again",
      file.string(), format_bytes(claimed), format_bytes(std::max<Index>(stored, 0)));
}

void check_text_limits(const std::filesystem::path& file, std::string_view text) {
  require_at_most(file, std::ranges::count(text, '\n'), kMostTextLines, "lines");
  Index values = 0;
  bool in_word = false;
  for (const char c : text) {
    const bool blank = c == ' ' || c == '\n';
    const bool separator = std::string_view(",;|\t[{<").find(c) != std::string_view::npos;
    values += separator || (blank && in_word) ? 1 : 0;
    in_word = !blank && !separator;
  }
  require_at_most(file, values, kMostTextValues, "values");
}

void check_structure_limits(const std::filesystem::path& file, std::string_view text) {
  // Each open bracket has its count of keys. TOML's tables all count in the first.
  std::vector<Index> keys{0};
  Index dots = 0;  // Each dot nests a key of TOML's.
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"' || c == '\'' || c == '#') at = end_of_quoted(text, at);
    if (c == '=' || c == ':' || (c == '[' && keys.size() == 1))
      require_at_most(file, ++keys.back(), kMostKeys, "keys in one place");
    if (c == '[' || c == '{') keys.push_back(0);
    if ((c == ']' || c == '}') && keys.size() > 1) keys.pop_back();
    dots = c == ',' || c == '=' || c == '\n' ? 0 : dots + (c == '.' ? 1 : 0);
    require_at_most(file, std::ssize(keys) - 1 + dots, kMostNesting, "levels of nesting");
  }
}

}  // namespace recon::io
