#include "app/core/runs/scan_watcher.hpp"

#include <nlohmann/json.hpp>

#include "app/core/output/record.hpp"
#include "app/core/runs/find_scans.hpp"
#include "io/images/zarr/zarr_paths.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/scan/scan_file.hpp"
#include "io/scan/settings_json.hpp"
#include "io/system/file_status.hpp"

namespace recon::app {
namespace {

namespace fs = std::filesystem;

/// Each look spends about so long on places that are at rest, so that years of old scans cost little.
constexpr double kSecondsForOldPlaces = 0.1;
/// A scan must rest for so many times the longest pause between its files, up to so many seconds.
constexpr double kPausesOfRest = 3;
constexpr double kLongestRest = 600;

bool lies_within(const fs::path& path, const fs::path& folder) {
  const fs::path whole = weakly_canonical(absolute(path));
  return std::ranges::mismatch(folder, whole).in1 == folder.end();
}

/// `given` are the settings before the images' names have been read.
bool lacks_no_view(const io::ScanSettings& given, const io::OpenScan& scan) {
  const io::GeometrySettings& g = given.geometry;
  // The scan would not have opened if any of these stated another number.
  if (given.projections.count || g.per_view() || g.angles_file) return true;
  // An HDF5 file that was never closed lists only the angles so far, and comes with a warning.
  if (g.angles_deg) return scan.warnings.empty();
  const double step = std::abs(g.angle_step_deg.value_or(0));
  return !g.feed_per_turn_mm && !given.frames.is_series() &&
         std::abs(step * static_cast<double>(scan.views) - 360 - step / 2) < step;
}

struct Sight {
  std::string stamp;
  double patience = 0;
};

Sight sight_of(const fs::path& scan, const std::vector<std::string>& overrides,
               const ScanWatcher::Patience& patience) {
  const std::string own = is_directory(scan) ? "" : io::file_stamp(scan, true);
  try {
    const io::ScanSettings settings = io::load_settings(scan, overrides);
    const io::OpenScan open = io::open_scan(settings);
    // A table of angles or shifts that comes late may show only in the settings.
    return {own + inputs_digest(open) + io::compact_text(io::given_keys(settings)),
            lacks_no_view(settings, open) ? patience.whole : patience.unsure};
  } catch (const InputError& error) {
    return {own + error.what(), patience.broken};
  }
}

}  // namespace

ScanWatcher::ScanWatcher(const fs::path& folder, const fs::path& output, Patience patience)
    : folder_((folder / "").parent_path()),
      output_((weakly_canonical(absolute(output)) / "").parent_path()),
      patience_(patience) {
  if (!is_directory(folder))
    throw InputError("{} is not a folder, and so cannot be watched", folder.string());
  if (lies_within(folder, output_))
    throw InputError("the volumes in {} would be taken for scans. Write them to another folder",
                     output.string());
}

void ScanWatcher::visit(const fs::path& path, Place& place, const std::vector<std::string>& overrides,
                        std::vector<fs::path>& at_rest) const {
  place.unvisited = {};
  place.is_busy = false;
  if (lies_within(path, output_)) return;
  for (const fs::path& scan : scans_within(path, path == folder_ ? 0 : 1)) {
    const bool is_elsewhere =
        path == folder_ && (scan.parent_path() != folder_ || (is_directory(scan) && !io::is_zarr_scan(scan)));
    if (is_elsewhere || lies_within(scan, output_)) continue;
    const auto [stamp, patience] = sight_of(scan, overrides, patience_);
    Seen& seen = place.scans[scan];
    if (stamp != seen.stamp)
      seen = {stamp, {}, 0, std::max(seen.longest_pause, seen.returned ? 0 : seen.rested), false};
    if (seen.returned) continue;
    seen.rested = seen.unchanged.seconds();
    seen.returned =
        seen.rested >= std::max(patience, std::min(kPausesOfRest * seen.longest_pause, kLongestRest));
    if (seen.returned) at_rest.push_back(scan);
    place.is_busy = place.is_busy || !seen.returned;
  }
}

std::vector<fs::path> ScanWatcher::look(const std::vector<std::string>& overrides) {
  std::vector<fs::path> paths = io::subfolders(folder_);
  paths.push_back(folder_);
  // The busy places come first, and then those that have been left alone for longest.
  std::vector<std::tuple<bool, double, fs::path>> order;
  order.reserve(paths.size());
  for (const fs::path& path : paths) {
    const Place& place = places_[path];
    order.emplace_back(!place.is_busy, place.is_busy ? 0 : -place.unvisited.seconds(), path);
  }
  std::ranges::sort(order);

  std::vector<fs::path> at_rest;
  std::optional<Stopwatch> on_old_places;
  for (const auto& [is_old, seconds, path] : order) {
    if (is_old && !on_old_places) on_old_places.emplace();
    if (on_old_places && on_old_places->seconds() > kSecondsForOldPlaces) break;
    try {
      visit(path, places_[path], overrides, at_rest);
    } catch (const std::exception&) {
      places_[path].is_busy = true;  // A file has gone while it was read, or the share is away for now.
    }
  }
  return at_rest;
}

}  // namespace recon::app
