#include "app/core/previews/uncorrected.hpp"

#include <nlohmann/json.hpp>

#include "io/scan/settings_json.hpp"

namespace recon::app {

std::vector<NamedCorrection> corrections_in_use(const LiveScan& live) {
  const Acquisition& scan = live.scan().acquisition;

  std::vector<NamedCorrection> used;
  const auto add = [&](bool on, std::string_view name, std::vector<std::string> keys) {
    if (on) used.push_back({name, std::move(keys)});
  };
  for (const Correction* correction : live.resolved().scan.corrections().in_use()) {
    used.push_back({correction->description().label, {}});
    for (const CorrectionKey& key : correction->description().keys)
      used.back().keys.push_back(fmt::format("corrections.{}", key.name));
  }
  add(scan.late_flats != nullptr, "Flat after", {"projections.flat_after"});
  add(scan.bad_pixels != nullptr, "Bad pixels", {"projections.bad_pixels"});
  const io::GeometrySettings& g = live.scan().settings.geometry;
  add(g.shifts_file || g.shifts_px, "Shifts",
      {"geometry.shifts_file", "geometry.shifts_px", "geometry.shift_scale", "geometry.shift_binning"});
  return used;
}

io::Json preview_without(io::Json preview, std::span<const NamedCorrection> left_out) {
  for (const NamedCorrection& correction : left_out) {
    for (const std::string& key : correction.keys) io::override_setting(preview["settings"], key, {});
  }
  return preview;
}

}  // namespace recon::app
