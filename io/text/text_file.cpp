#include "io/text/text_file.hpp"

#include <iconv.h>

#include <algorithm>
#include <optional>

#include "io/system/input_file.hpp"
#include "io/system/limits.hpp"
#include "recon/core/error.hpp"
#include "recon/core/memory.hpp"

namespace recon::io {
namespace {

/// The text up to the first byte that is wrong, and how many bytes are left from there.
std::pair<std::string, std::size_t> decode_start(std::string bytes, const char* encoding) {
  std::string text(3 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  return {std::move(text), unread};
}

std::optional<std::string> to_utf8(std::string bytes, const char* encoding) {
  auto [text, unread] = decode_start(std::move(bytes), encoding);
  return unread == 0 ? std::optional(std::move(text)) : std::nullopt;
}

/// Windows-1252 leaves five bytes undefined, and Latin-1 none.
std::string bytes_as_utf8(const std::string& bytes) {
  for (const char* encoding : {"UTF-8", "CP1252"}) {
    if (auto text = to_utf8(bytes, encoding)) return std::move(*text);
  }
  return to_utf8(bytes, "ISO-8859-1").value_or("");
}

}  // namespace

std::size_t utf8_length(std::string_view bytes) {
  return bytes.size() - decode_start(std::string(bytes), "UTF-8").second;
}

std::string utf8_name(std::string_view name) {
  if (std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; })) return std::string(name);
  std::string text;
  for (const std::string_view part : split(name, '/')) text += bytes_as_utf8(std::string(part)) + '/';
  text.pop_back();
  return text;
}

std::string read_text(const std::filesystem::path& path) {
  const InputFile file(path);
  if (file.size() > kMostTextBytes) {
    throw InputError("{} is too large for a text file: it has {}, and recon's limit is {}", path.string(),
                     format_bytes(file.size()), format_bytes(kMostTextBytes));
  }
  const std::string bytes = file.start(file.size());

  const bool wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  auto text = wide ? to_utf8(bytes, "UTF-16") : bytes_as_utf8(bytes);
  if (text && text->find('\n') != std::string::npos) text->erase(text->find_last_not_of('\0') + 1);
  if (!text || text->find('\0') != std::string::npos) {
    throw InputError("{} is not text. If it should be, save it as UTF-8", path.string());
  }
  if (text->starts_with("\xEF\xBB\xBF")) text->erase(0, 3);
  if (text->find('\n') == std::string::npos) std::ranges::replace(*text, '\r', '\n');
  std::erase(*text, '\r');
  check_text_limits(path, *text);
  return std::move(*text);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;
       text.remove_prefix(end + 1)) {
    pieces.push_back(text.substr(0, end));
  }
  pieces.push_back(text);
  return pieces;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::string replaced;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(from, done)) != std::string::npos; done = at + from.size())
    replaced.append(text, done, at - done).append(to);
  if (done > 0) text = std::move(replaced.append(text, done));
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

}  // namespace recon::io
