#include "app/core/previews/description.hpp"

#include <set>

#include "io/scan/settings_json.hpp"

namespace recon::app {
namespace {

std::string listing_of(const std::filesystem::path& folder) {
  std::set<std::string> lines;
  std::error_code gone;
  for (const auto& entry : std::filesystem::directory_iterator(folder, gone)) {
    lines.insert(fmt::format("{} {} {}\n", entry.path().filename().string(), entry.file_size(gone),
                             entry.last_write_time(gone).time_since_epoch().count()));
  }
  std::string listing;
  for (const std::string& line : lines) listing += line;
  return listing;
}

}  // namespace

ScanDescription::ScanDescription(io::ScanSource located)
    : source(std::move(located)),
      listing(source.format.empty() ? "" : listing_of(source.folder)),
      settings(source.read()) {}

std::optional<ScanDescription> ScanDescription::read_again() const {
  try {
    if (source.bare) {
      const io::ScanSource now = io::ScanSource::locate(source.folder);
      return ScanDescription(!now.format.empty() && equivalent(now.folder, source.folder) ? now : source);
    }
    // Some scanners' files take long to read.
    if (source.format.empty() || listing_of(source.folder) == listing) return std::nullopt;
    return ScanDescription(source);
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

io::Json ScanDescription::with_edits(const ScanDescription& earlier, const io::Json& edited) const {
  io::Json merged = settings;
  for (const io::Key& key : io::all_keys()) {
    const io::Json value = io::setting_in(edited, key);
    const bool is_scanners = key.section == "geometry" ||
                             (key.section == "projections" && !io::setting_in(settings, key).is_null());
    if (value != io::setting_in(earlier.settings, key) &&
        !(earlier.source.bare && !source.bare && is_scanners))
      io::override_setting(merged, key.path(), value);
  }
  return merged;
}

}  // namespace recon::app
