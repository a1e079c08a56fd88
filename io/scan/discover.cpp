#include "io/scan/discover.hpp"

#include <map>
#include <regex>

#include "io/images/zarr/zarr_paths.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/scan/names/named_series.hpp"
#include "io/system/file_status.hpp"
#include "io/text/text_file.hpp"
#include "io/volumes/own_files.hpp"

namespace recon::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLeastScanViews = 16;

/// A series holds names, relative to the folder, that differ only in their numbers.
using Series = std::vector<std::string>;

std::map<std::string, Series> find_series(const fs::path& folder) {
  std::vector<fs::path> places{""};
  for (const fs::path& place : subfolders(folder)) places.push_back(place.filename());
  std::map<std::string, Series> found;
  for (const fs::path& place : places) {
    for (const fs::path& file : match_files(folder / place, "*")) {
      const std::string name = file.filename().string();
      if (is_named_as_image(file) || (file.extension().empty() && is_zarr_image(file)))
        found[(place / ParsedName(file).shape).string()].push_back(place / name);
    }
  }
  return found;
}

/// Projections that recon has computed from a volume give way to a scanner's.
void prefer_measured(std::map<std::string, Series>& found, const fs::path& folder) {
  const auto is_computed = [&](const auto& entry) {
    return made_by_recon(folder / entry.second.front()) == OwnFile::projections;
  };
  const auto is_measured = [&](const auto& entry) {
    return entry.second.size() >= kLeastScanViews && !is_computed(entry);
  };
  if (found.size() > 1 && std::ranges::any_of(found, is_measured)) std::erase_if(found, is_computed);
}

/// Returns a pattern that has `middle` where these names differ.
std::string pattern_around(const std::vector<std::string>& names, std::string_view middle) {
  const auto [start, end] = common_affixes(names);
  const std::size_t name_at = start.rfind('/') + 1;
  return fmt::format("{}{}{}{}", start.substr(0, name_at), literal_pattern(start.substr(name_at)), middle,
                     literal_pattern(end));
}

/// A list is taken as it is, so it must have the order that a pattern would get, and must hide no gap.
FileSet projection_set(const Series& names, const fs::path& folder) {
  FileSet set = file_set(names, folder);
  if (set.list.empty()) return set;
  const NamedSeries series = order_by_names({names.begin(), names.end()});
  if (!series.flaw.empty()) return {pattern_around(names, "*"), {}};
  return {"", {series.files.begin(), series.files.end()}};
}

}  // namespace

FileSet file_set(const std::vector<std::string>& names, const fs::path& folder) {
  if (names.size() == 1) return {names.front(), {}};
  for (const char* middle : {"*", "[0-9]*"}) {
    std::string pattern = pattern_around(names, middle);
    const auto same = [&](const fs::path& file, const std::string& name) { return file == folder / name; };
    if (std::ranges::equal(match_files(folder, pattern), names, same)) return {pattern, {}};
  }
  return {"", names};
}

ProjectionSettings discover_images(const fs::path& folder) {
  const auto words = [](const char* choices) {
    return std::regex(fmt::format("(^|[^a-z])({})([^a-z]|$)", choices), std::regex::icase);
  };
  const std::regex flat_words =
      words("(flat|white|bright|gain)(s|fields?)?|air|open.?beam|ff|ob|io|refs?|reference");
  const std::regex dark_words = words("(dark|offset)(s|fields?)?|df|di|dc");
  const std::regex result_words = words("rec|recon[a-z]*|slices?|thumb[a-z]*|preview");

  std::map<std::string, Series> found = find_series(folder);
  if (found.empty() && std::ranges::any_of(match_files(folder, "*", Results::included), is_named_as_image))
    throw InputError("{} holds a volume that recon wrote, and no scan. Open the scan's folder",
                     folder.string());
  prefer_measured(found, folder);
  if (found.empty()) throw InputError("{} holds no scan file and no images", folder.string());
  // A sample may be called "white oak", so a series that outnumbers all others is the projections whatever
  // its name.
  const auto rank = [&](const auto& entry) {
    const bool named =
        std::regex_search(entry.first, flat_words) || std::regex_search(entry.first, dark_words);
    const Index bytes = entry.second.size() == 1 ? stored_bytes(folder / entry.second.front()) : 0;
    return std::tuple(!std::regex_search(entry.first, result_words),
                      named && entry.second.size() < 100 ? 0 : entry.second.size(), bytes);
  };
  const auto views = std::ranges::max_element(found, {}, rank);

  // Two sub-folders with a long series each are two scans, and to pick one would be a guess.
  const auto place = [](const auto& entry) { return fs::path(entry.first).parent_path(); };
  for (const auto& other : found) {
    const auto [usable, length, bytes] = rank(other);
    if (usable && length >= kLeastScanViews && !place(*views).empty() && !place(other).empty() &&
        place(other) != place(*views)) {
      throw InputError("{} holds more than one scan, such as {} and {}. Open one of those folders",
                       folder.string(), place(*views).string(), place(other).string());
    }
  }

  Series flats;
  Series darks;
  for (const auto& [shape, names] : found) {
    // Only the part in which a name differs from the projections' says what it is.
    std::string own(std::ranges::mismatch(shape, views->first).in1, shape.end());
    for (std::size_t n = shape.size() - own.size();
         !own.empty() && n > 0 && std::isalpha(static_cast<unsigned char>(shape[n - 1])) != 0; --n) {
      own.insert(own.begin(), shape[n - 1]);
    }
    if (fs::path(shape).extension() != fs::path(views->first).extension()) continue;
    if (std::regex_search(own, dark_words)) {
      darks.insert(darks.end(), names.begin(), names.end());
    } else if (std::regex_search(own, flat_words)) {
      flats.insert(flats.end(), names.begin(), names.end());
    }
  }
  ProjectionSettings found_images;
  found_images.files = projection_set(views->second, folder);
  if (!flats.empty()) found_images.flat = file_set(flats, folder);
  if (!darks.empty()) found_images.dark = file_set(darks, folder);
  return found_images;
}

}  // namespace recon::io
