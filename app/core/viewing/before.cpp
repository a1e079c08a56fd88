#include "app/core/viewing/before.hpp"

#include <nlohmann/json.hpp>

#include "io/scan/settings_json.hpp"

namespace recon::app {

std::vector<NamedCorrection> corrections_in_use(const LiveScan& live) {
  const Acquisition& scan = live.scan().acquisition;
  const Corrections& c = scan.corrections;
  std::vector<NamedCorrection> used;
  const auto add = [&](bool on, std::string_view name, std::vector<std::string_view> keys) {
    if (on) used.push_back({name, std::move(keys)});
  };
  add(c.rings > 0, "Rings", {"corrections.rings"});
  add(c.drift, "Drift", {"corrections.drift"});
  add(c.outliers > 0, "Outliers", {"corrections.outliers"});
  add(c.hardens(), "Beam hardening", {"corrections.beam_hardening"});
  add(c.scatter > 0, "Scatter", {"corrections.scatter"});
  add(c.paganin > 0, "Paganin", {"corrections.paganin"});
  add(c.water_per_mm.has_value(), "Hounsfield units", {"corrections.water_per_mm", "corrections.air_per_mm"});
  add(scan.late_flats != nullptr, "Flat after", {"projections.flat_after"});
  add(scan.bad_pixels != nullptr, "Bad pixels", {"projections.bad_pixels"});
  const io::GeometrySettings& g = live.scan().settings.geometry;
  add(g.shifts_file || g.shifts_px, "Shifts", {"geometry.shifts_file", "geometry.shifts_px"});
  return used;
}

io::Json settings_without(io::Json document, const LiveScan& live,
                          std::span<const NamedCorrection> left_out) {
  const io::Json resolved = io::to_json(live.scan().settings);
  for (const io::Key& key : io::all_keys()) {
    if (key.section == "volume" || key.section == "corrections" || io::setting_in(document, key) == "auto")
      io::override_setting(document, key.path(),
                           key.name.ends_with("region_mm") ? io::Json() : io::setting_in(resolved, key));
  }
  for (const NamedCorrection& correction : left_out) {
    for (const std::string_view key : correction.keys) io::override_setting(document, key, {});
  }
  return document;
}

}  // namespace recon::app
