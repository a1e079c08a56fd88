#include <nlohmann/json.hpp>

#include "app/api/convert.hpp"
#include "app/core/setup/resolve.hpp"
#include "app/core/tools/project.hpp"
#include "io/scan/scan_file.hpp"

namespace recon::api {
namespace {

Scan scan_of(io::ScanSettings settings) { return Scan(std::make_shared<Scan::State>(std::move(settings))); }

/// Returns settings without a scan file. Their paths are relative to the folder that is current now.
io::ScanSettings fileless_settings() {
  io::ScanSettings settings;
  settings.file = "the settings";
  settings.folder = std::filesystem::current_path();
  return settings;
}

}  // namespace

Scan Scan::load(const std::filesystem::path& path, const Settings& settings) {
  return guarded([&] { return scan_of(io::load_settings(absolute(path), settings)); });
}

Scan Scan::from_arrays(const Array& projections, const Settings& settings, const std::optional<Array>& flats,
                       const std::optional<Array>& darks) {
  return guarded([&] {
    io::ScanSettings own = fileless_settings();
    const auto take = [&](io::FileSet& set, const char* name, const std::optional<Array>& array) {
      if (array) own.arrays[set.pattern = name] = to_engine(*array);
    };
    take(own.projections.files, "the array of projections", projections);
    take(own.projections.flat, "the array of flats", flats);
    take(own.projections.dark, "the array of darks", darks);
    return scan_of(io::with_overrides(own, settings));
  });
}

Scan Scan::from_geometry(const Settings& settings) {
  return guarded([&] {
    Settings all{std::string(app::kNoImages)};
    std::ranges::copy(settings, back_inserter(all));
    return scan_of(io::with_overrides(fileless_settings(), all));
  });
}

Scan Scan::with(const Settings& settings) const {
  return guarded([&] { return scan_of(io::with_overrides(state_->settings, settings)); });
}

std::string Scan::info() const {
  return guarded([&] {
    io::OpenScan scan = io::open_scan(state_->settings, io::Absent::warn);
    if (scan.has_images()) app::fill_in_volume(scan);
    return io::readable_text(io::scan_json(scan));
  });
}

}  // namespace recon::api
