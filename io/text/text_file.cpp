#include "io/text/text_file.hpp"

#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "io/system/input_file.hpp"
#include "io/system/limits.hpp"
#include "recon/core/error.hpp"
#include "recon/core/memory.hpp"

namespace recon::io {
namespace {

/// ICU asks this what the bytes mean that are not valid in the encoding.
void take_for_windows_1252(const void* /*context*/, UConverterToUnicodeArgs* out, const char* bytes,
                           std::int32_t count, UConverterCallbackReason reason, UErrorCode* status) {
  if (reason > UCNV_IRREGULAR) return;
  const icu::UnicodeString text(bytes, count, "windows-1252");
  *status = U_ZERO_ERROR;
  ucnv_cbToUWriteUChars(out, text.getBuffer(), text.length(), 0, status);
}

/// ICU's guess of an encoding is not used, since it takes a column of "90°" for Cyrillic or UTF-16.
std::string as_utf8(std::string_view bytes, const char* encoding) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer converter(ucnv_open(encoding, &status));
  ucnv_setToUCallBack(converter.getAlias(), take_for_windows_1252, nullptr, nullptr, nullptr, &status);
  std::string text;
  icu::UnicodeString(bytes.data(), static_cast<std::int32_t>(bytes.size()), converter.getAlias(), status)
      .toUTF8String(text);
  return text;
}

}  // namespace

std::size_t utf8_length(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer converter(ucnv_open("UTF-8", &status));
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  const char* valid = bytes.data();
  for (const char* next = valid; status == U_ZERO_ERROR;) {
    valid = next;
    ucnv_getNextUChar(converter.getAlias(), &next, bytes.data() + bytes.size(), &status);
  }
  return valid - bytes.data();
}

std::string utf8_name(std::string_view name) { return as_utf8(name, "UTF-8"); }

std::string read_text(const std::filesystem::path& path) {
  const InputFile file(path);
  if (file.size() > kMostTextBytes) {
    throw InputError("{} is too large for a text file: it has {}, and recon's limit is {}", path.string(),
                     format_bytes(file.size()), format_bytes(kMostTextBytes));
  }
  const std::string bytes = file.start(file.size());
  UErrorCode status = U_ZERO_ERROR;
  const char* marked =
      ucnv_detectUnicodeSignature(bytes.data(), static_cast<std::int32_t>(bytes.size()), nullptr, &status);
  std::string text = as_utf8(bytes, marked != nullptr ? marked : "UTF-8");

  if (text.find('\n') != std::string::npos) text.erase(text.find_last_not_of('\0') + 1);
  if (text.find('\0') != std::string::npos)
    throw InputError("{} is not text. If it should be, save it as UTF-8", path.string());
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  std::erase(text, '\r');
  check_text_limits(path, text);
  return text;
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

Affixes common_affixes(std::span<const std::string> names) {
  std::string_view start = names.front();
  std::string_view end = start;
  for (const std::string& name : names) {
    while (!name.starts_with(start)) start.remove_suffix(1);
    while (!name.ends_with(end)) end.remove_prefix(1);
  }
  end.remove_prefix(std::min(end.find_first_not_of("0123456789"), end.size()));
  return {start.substr(0, start.find_last_not_of("0123456789") + 1), end};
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
