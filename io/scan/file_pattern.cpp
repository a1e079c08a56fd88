#include "io/scan/file_pattern.hpp"

#include <algorithm>
#include <compare>

#include "io/images/zarr/zarr_paths.hpp"
#include "io/system/file_status.hpp"
#include "io/text/text_file.hpp"
#include "io/volumes/own_files.hpp"
#include "recon/core/index.hpp"

namespace recon::io {
namespace {

namespace fs = std::filesystem;

/// Splits a name into words and the numbers between them.
struct NameParts {
  std::vector<std::string> words{1};
  std::vector<Index> numbers;

  explicit NameParts(const fs::path& file) {
    constexpr Index kFullNumber = 100'000'000'000'000'000;
    const std::string name = lower_case(file.filename().string());
    bool in_number = false;
    for (const char c : name) {
      const bool digit = c >= '0' && c <= '9';
      if (digit && (!in_number || numbers.back() >= kFullNumber)) {
        numbers.push_back(0);
        words.emplace_back();
      }
      if (digit) {
        numbers.back() = 10 * numbers.back() + (c - '0');
      } else {
        words.back() += c;
      }
      in_number = digit;
    }
  }

  /// Compares by the first word, then the first number, and so on in turn.
  std::strong_ordering operator<=>(const NameParts& other) const {
    for (std::size_t n = 0;; ++n) {
      if (words[n] != other.words[n]) return words[n] <=> other.words[n];
      if (n == numbers.size() || n == other.numbers.size()) return numbers.size() <=> other.numbers.size();
      if (numbers[n] != other.numbers[n]) return numbers[n] <=> other.numbers[n];
    }
  }
  bool operator==(const NameParts&) const = default;
};

/// Returns the file or folder itself, or the only one whose name differs in letter case or encoding alone.
fs::path in_any_case(const fs::path& path) {
  std::error_code ignored;
  if (fs::exists(path, ignored)) return path;
  const std::string wanted = lower_case(utf8_name(path.filename().native()));
  std::vector<fs::path> found;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(path.has_parent_path() ? path.parent_path() : ".", ignored)) {
    if (lower_case(utf8_name(entry.path().filename().native())) == wanted)
      found.push_back(entry.path().filename());
  }
  return found.size() == 1 ? path.parent_path() / found.front() : path;
}

fs::path follow_parts(fs::path folder, const fs::path& name) {
  for (const fs::path& part : name) folder = in_any_case(folder / part);
  return folder;
}

std::vector<fs::path> files_matching(const fs::path& pattern, bool any_case) {
  const fs::path parent = pattern.parent_path();
  const std::string wanted = utf8_name(pattern.filename().native());
  std::vector<std::pair<NameParts, fs::path>> found;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent / ".", error)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.') || !fits_pattern(utf8_name(name), wanted, any_case)) continue;
    if (!entry.is_directory(error) || is_zarr_file(entry)) found.emplace_back(NameParts(name), parent / name);
  }
  std::ranges::sort(found);
  std::vector<fs::path> files;
  files.reserve(found.size());
  for (auto& [parts, file] : found) files.push_back(std::move(file));
  return files;
}

}  // namespace

fs::path resolve_path(const fs::path& folder, std::string name) {
  std::error_code ignored;
  fs::path literal = follow_parts(folder, name);
  if (name.find('\\') == std::string::npos || fs::exists(literal, ignored)) return literal;
  // A folder's own name may hold a backslash, and so may a file's.
  const auto has_folder = [&](const fs::path& path) {
    return fs::is_directory(path.parent_path() / ".", ignored);
  };
  const std::size_t first = has_folder(literal) ? name.rfind('/') + 1 : 0;
  std::ranges::replace(std::span(name).subspan(first), '\\', '/');
  const fs::path converted = follow_parts(folder, name);
  return has_folder(converted) || !has_folder(literal) ? converted : literal;
}

std::string literal_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text)
    pattern += c == '*' || c == '?' || c == '[' ? std::string{'[', c, ']'} : std::string{c};
  return pattern;
}

std::vector<fs::path> match_files(const fs::path& folder, const std::string& pattern, Results results) {
  const fs::path whole = resolve_path(folder, pattern);
  if (std::error_code error; fs::is_regular_file(whole, error)) return {whole};
  if (fs::path zarr = zarr_named_by(whole); !zarr.empty()) return {std::move(zarr)};
  for (const bool any_case : {false, true}) {
    std::vector<fs::path> files = files_matching(whole, any_case);
    if (results == Results::left_out) drop_results(files);
    if (!files.empty()) return files;
  }
  return {};
}

std::vector<fs::path> subfolders(const fs::path& folder) {
  std::vector<fs::path> found;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    const fs::path name = entry.path().filename();
    if (entry.is_directory(ignored) && !name.string().starts_with('.') && !is_zarr_file(entry))
      found.push_back(folder / name);
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace recon::io
