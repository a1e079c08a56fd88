#include "app/core/runs/find_scans.hpp"

#include "io/images/image_file.hpp"
#include "io/scan/discover.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/scan/scan_source.hpp"

namespace recon::app {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

/// A folder with fewer images holds photographs or a few flats, not a scan.
constexpr Index kLeastBareViews = 9;
constexpr int kMostFolderLevels = 2;

Paths described_scans(const fs::path& folder) {
  try {
    const io::ScanSource source = io::ScanSource::locate(folder);
    return source.bare ? Paths{} : Paths{source.file};
  } catch (const io::SeveralScans& several) {
    return several.scans();
  }
}

/// Returns the files that would be the projections, if the folder were opened as bare images.
Paths bare_projections(const fs::path& folder) {
  try {
    const io::FileSet set = io::discover_images(folder).files;
    Paths files = set.pattern.empty() ? Paths{} : io::match_files(folder, set.pattern);
    for (const std::string& name : set.list) files.push_back(folder / name);
    return files;
  } catch (const InputError&) {
    return {};
  }
}

bool are_a_scan(const Paths& files) {
  if (files.empty()) return false;
  try {
    return io::open_image_file(files.front())->layout().pages * std::ssize(files) >= kLeastBareViews;
  } catch (const InputError&) {
    return std::ssize(files) >= kLeastBareViews;  // The run will report what is wrong.
  }
}

bool lies_in(const fs::path& file, const fs::path& folder) { return file.parent_path() == folder; }

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): no deeper than `levels`
Paths scans_within(const fs::path& folder, int levels) {
  Paths found = described_scans(folder);
  if (!found.empty() && lies_in(found.front(), folder)) return found;
  const Paths views = bare_projections(folder);
  const bool is_bare_scan = found.empty() && are_a_scan(views);
  if (is_bare_scan && lies_in(views.front(), folder)) return {folder};

  for (const fs::path& place : levels > 0 ? io::subfolders(folder) : Paths{}) {
    if (std::ranges::none_of(found, [&](const fs::path& scan) { return lies_in(scan, place); }))
      std::ranges::copy(scans_within(place, levels - 1), std::back_inserter(found));
  }
  // One scan may have a folder each for its projections, flats and darks.
  const auto is_part = [&](const fs::path& place) {
    if (!lies_in(place, folder) || !is_directory(place)) return false;
    const Paths own = bare_projections(place);
    return own == views || (own.size() > 1 && lies_in(own.front(), place));
  };
  if (is_bare_scan && std::ranges::all_of(found, is_part)) return {folder};
  std::ranges::sort(found);
  return found;
}

Paths find_scans(const fs::path& path) {
  try {
    if (!is_directory(path)) return {path};
    const fs::path folder = (path / "").parent_path();
    Paths found = scans_within(folder, kMostFolderLevels);
    return found.empty() || (found.size() == 1 && lies_in(found.front(), folder)) ? Paths{path} : found;
  } catch (const std::exception&) {
    return {path};
  }
}

}  // namespace recon::app
