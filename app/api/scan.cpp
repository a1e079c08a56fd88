#include <nlohmann/json.hpp>

#include "app/api/convert.hpp"
#include "app/core/setup/resolve.hpp"
#include "app/core/tools/project.hpp"
#include "gpu/device_memory.hpp"
#include "io/scan/scan_file.hpp"
#include "io/scan/settings_json.hpp"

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

constexpr std::array kArrayNames{"the array of projections", "the array of flats", "the array of darks"};

Scan::State with_arrays(io::ScanSettings settings, const std::array<std::optional<Array>, 3>& arrays) {
  Scan::State state{std::move(settings)};
  for (std::size_t n = 0; n < arrays.size(); ++n) {
    const std::optional<Array>& array = arrays[n];
    if (!array) continue;
    state.settings.arrays[kArrayNames[n]] = to_engine(*array);
    state.gpus[n] = array->gpu;
  }
  return state;
}

}  // namespace

io::ScanSettings Scan::State::opened_settings() const {
  io::ScanSettings own = settings;
  for (std::size_t n = 0; n < gpus.size(); ++n) {
    if (const std::optional<int> gpu = gpus[n]) own.arrays.at(kArrayNames[n]).home = gpu::open_site(*gpu);
  }
  return own;
}

Scan Scan::load(const std::filesystem::path& path, const Settings& settings) {
  return guarded([&] { return scan_of(io::load_settings(absolute(path), settings)); });
}

Scan Scan::from_arrays(const Array& projections, const Settings& settings, const std::optional<Array>& flats,
                       const std::optional<Array>& darks) {
  return guarded([&] {
    io::ScanSettings own = fileless_settings();
    own.projections.files.pattern = kArrayNames[0];
    if (flats) own.projections.flat.pattern = kArrayNames[1];
    if (darks) own.projections.dark.pattern = kArrayNames[2];
    return Scan(std::make_shared<State>(with_arrays(own, {projections, flats, darks}))).with(settings);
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
  return guarded([&] {
    return Scan(std::make_shared<State>(io::with_overrides(state_->settings, settings), state_->gpus));
  });
}

// Unlike JSON, CBOR takes names that are not UTF-8.
std::string Scan::saved() const {
  return guarded([&] {
    const io::ScanSettings& own = state_->settings;
    io::Json notes = io::Json::array();
    for (const io::Note& note : own.notes)
      notes.push_back(io::Json::array({note.key, note.text, note.weight}));
    std::string bytes;
    io::Json::to_cbor({{"keys", io::saved_keys(own)},
                       {"file", own.file.string()},
                       {"folder", own.folder.string()},
                       {"format", own.format},
                       {"notes", notes}},
                      bytes);
    return bytes;
  });
}

Scan Scan::restored(const std::string& saved, const std::optional<Array>& projections,
                    const std::optional<Array>& flats, const std::optional<Array>& darks) {
  return guarded([&] {
    const io::Json all = io::Json::from_cbor(saved, true, false);
    if (!all.contains("keys")) throw InputError("these bytes are not those of a saved scan");
    io::ScanSettings own = io::settings_from_json(all.at("keys"));
    own.file = all.at("file").get<std::string>();
    own.folder = all.at("folder").get<std::string>();
    own.format = all.at("format");
    for (const io::Json& note : all.at("notes")) own.notes.push_back({note.at(0), note.at(1), note.at(2)});
    return Scan(std::make_shared<State>(with_arrays(std::move(own), {projections, flats, darks})));
  });
}

std::string Scan::info() const {
  return guarded([&] {
    io::OpenScan scan = io::open_scan(state_->opened_settings(), io::Absent::warn);
    if (scan.has_images()) app::fill_in_volume(scan);
    return io::readable_text(io::scan_json(scan));
  });
}

}  // namespace recon::api
