#include "io/scan/stacked_scans.hpp"

#include <nlohmann/json.hpp>

#include "io/scan/file_pattern.hpp"
#include "io/scan/scan_file.hpp"
#include "io/scan/settings_json.hpp"

namespace recon::io {
namespace {

std::vector<std::string> changes_for_all(const ScanSettings& settings) {
  Json own = Json::object();
  if (settings.arrays.empty()) own = saved_keys(settings_from_json(ScanSource::locate(settings.file).read()));
  std::vector<std::string> changes = overrides_between(own, saved_keys(settings));
  std::erase_if(changes, [&](const std::string& change) {
    const bool names_array = !settings.arrays.empty() && change.starts_with("projections.");
    return names_array || change.starts_with("stack.") || change.starts_with("projections.skip_views=") ||
           change.starts_with("geometry.source_height_mm=");
  });
  return changes;
}

std::vector<std::filesystem::path> other_scans(const ScanSettings& settings) {
  const FileSet& names = settings.stack.scans;
  const bool is_pattern = names.pattern.find_first_of("*?") != std::string::npos;
  std::vector<std::filesystem::path> scans;
  if (is_pattern) scans = match_files(settings.folder, names.pattern);
  if (!is_pattern && !names.pattern.empty()) scans = {resolve_path(settings.folder, names.pattern)};
  for (const std::string& name : names.list) scans.push_back(resolve_path(settings.folder, name));
  std::erase_if(scans, [&](const std::filesystem::path& scan) {
    std::error_code absent;
    return is_pattern && equivalent(scan, settings.file, absent);
  });
  if (scans.empty()) throw InputError("stack.scans: no other scan matches \"{}\"", names.pattern);
  return scans;
}

}  // namespace

std::vector<ScanSettings> settings_of_stack(const ScanSettings& settings) {
  const std::vector<std::string> changes = changes_for_all(settings);
  std::vector<ScanSettings> all{settings};
  for (const std::filesystem::path& scan : other_scans(settings)) {
    ScanSettings& other = all.emplace_back(load_settings(scan, changes));
    other.stack = {};
    other.frames = {};
    other.corrections = settings.corrections;
  }
  if (const auto& heights = settings.stack.heights_mm) {
    if (heights->size() != all.size())
      throw InputError("stack.heights_mm has {} heights, but there are {} scans, with this one",
                       heights->size(), all.size());
    for (std::size_t n = 0; n < all.size(); ++n) all[n].geometry.source_height_mm = (*heights)[n];
  }
  return all;
}

}  // namespace recon::io
