#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace recon::io {

/// Returns the file as UTF-8 with '\n' line ends. It is read as UTF-8 unless a byte-order mark says
/// otherwise, and bytes that are not valid there are Windows-1252, which includes Latin-1's letters and
/// signs.
std::string read_text(const std::filesystem::path& path);

/// Returns a file's name or path as UTF-8. Bytes that are not valid are Windows-1252, as old shares have it.
std::string utf8_name(std::string_view name);

/// Counts the first bytes that are valid UTF-8.
std::size_t utf8_length(std::string_view bytes);

/// Keeps empty pieces.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trimmed(std::string_view text);
void replace_all(std::string& text, std::string_view from, std::string_view to);
/// Every byte of a character beyond ASCII counts as one.
inline bool is_letter(unsigned char c) {
  return c >= 0x80 || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
/// Only the ASCII letters change.
std::string lower_case(std::string_view text);

struct Affixes {
  std::string_view start;
  std::string_view end;
};
/// Returns what all of these names, at least one, have before and after the part that differs. Digits next to
/// that part belong to it, so "a01.tif" and "a02.tif" give "a" and ".tif".
Affixes common_affixes(std::span<const std::string> names);

/// Returns the extension in lower case, with its dot.
inline std::string extension_of(const std::filesystem::path& file) {
  return lower_case(file.extension().string());
}

}  // namespace recon::io
