#include "io/scan/file_pattern.hpp"

#include <algorithm>
#include <compare>
#include <map>
#include <optional>
#include <tuple>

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

template <class Value>
std::pair<Value, std::size_t> commonest(const std::vector<Value>& values) {
  std::map<Value, std::size_t> counts;
  for (const Value& value : values) ++counts[value];
  return *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
}

struct Numbered {
  const fs::path* file;
  std::vector<Index> numbers;
};

/// This says how one of the numbers in the names goes on from file to file.
struct Numbering {
  bool regular = false;
  std::string problem;  ///< It is set if the numbering is regular but for some breaks.
};

Numbering follow_number(const std::vector<Numbered>& series, std::size_t place) {
  std::vector<Index> steps;
  for (std::size_t n = 1; n < series.size(); ++n)
    steps.push_back(series[n].numbers[place] - series[n - 1].numbers[place]);
  const auto [step, count] = commonest(steps);
  const auto fits = [step](Index other) { return other >= 0 && other % step == 0; };
  if (step <= 0 || 3 * count < 2 * steps.size() || !std::ranges::all_of(steps, fits)) return {};
  if (count == steps.size()) return {.regular = true, .problem = {}};

  const auto at = std::ranges::find_if(steps, [step](Index other) { return other != step; }) - steps.begin();
  const std::string before = series[at].file->filename().string();
  const std::string after = series[at + 1].file->filename().string();
  const Index last = series[at].numbers[place];
  if (steps[at] == 0)
    return {false, fmt::format("{} and {} both have number {}. Move one away", before, after, last)};
  return {false, fmt::format(
                     "number {} is missing between {} and {}. Restore the file; or list the files that there "
                     "are in projections.files, and their angles in geometry.angles_deg",
                     last + step, before, after)};
}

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
    if (!entry.is_directory(error)) found.emplace_back(NameParts(name), parent / name);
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
    if (entry.is_directory(ignored) && !name.string().starts_with('.')) found.push_back(folder / name);
  }
  std::ranges::sort(found);
  return found;
}

void check_numbering(std::span<const fs::path> files, Warnings& warnings) {
  if (files.size() < 3) return;
  std::vector<Numbered> series;
  std::vector<std::vector<std::string>> words;
  std::size_t places = SIZE_MAX;
  for (const fs::path& file : files) {
    NameParts parts(file);
    places = std::min(places, parts.numbers.size());
    series.push_back({&file, std::move(parts.numbers)});
    words.push_back(std::move(parts.words));
  }
  // Whatever else the names hold, such as a time or an angle, one regular number settles their order.
  for (std::size_t place = 0; place < places; ++place) {
    if (follow_number(series, place).regular) return;
  }

  const auto [usual, count] = commonest(words);
  const bool has_fractions = std::ranges::count(usual, ".") + std::ranges::count(usual, ",") > 0;
  if (count < files.size() || has_fractions) {
    const auto odd =
        std::ranges::find_if(words, [&](const auto& own) { return own != usual; }) - words.begin();
    warnings.push_back(
        fmt::format("projections.files matches names that are not simply numbered, such as {}. Check that "
                    "all are projections and in order, or else give a narrower pattern or a list",
                    files[count < files.size() ? odd : 1].filename().string()));
  }
  if (count < 3 || has_fractions) return;
  std::erase_if(series, [&](const Numbered& named) { return words[named.file - files.data()] != usual; });
  for (std::size_t place = 0; place + 1 < usual.size(); ++place) {
    const Numbering numbering = follow_number(series, place);
    if (!numbering.problem.empty()) throw InputError("projections.files: {}", numbering.problem);
  }
}

}  // namespace recon::io
