#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "app/cli/commands.hpp"
#include "app/cli/describe.hpp"
#include "io/scan/settings_json.hpp"

namespace recon::cli {

int run_recorded_info(const app::RecordedRun& run, bool json) {
  const io::Json parsed = io::parse_untrusted(run.settings, run.name);
  const io::Json settings = parsed.is_object() ? parsed : io::Json();
  if (json) {
    const auto if_known = [](const std::string& text) { return text.empty() ? io::Json() : io::Json(text); };
    io::Json document{{"source", if_known(run.source)},
                      {"version", if_known(run.version)},
                      {"device_kind", if_known(run.device_kind)},
                      {"hash", if_known(run.hash)}};
    if (run.grid)
      document.update(
          {{"unit", if_known(run.unit)}, {"size", run.grid->size}, {"voxel_mm", run.grid->voxel_mm}});
    if (!run.made_from.empty()) document["made_from"] = run.made_from;
    document["scan"] = settings;
    fmt::print("{}", io::readable_text(document));
    return kDone;
  }
  const auto line = [](const char* label, const std::string& text) {
    return labelled(label, text.empty() ? "not recorded" : text);
  };
  std::string text = line("Scan", run.source);
  if (!run.made_from.empty()) text += line("Made from", fmt::to_string(fmt::join(run.made_from, " minus ")));
  if (run.grid && run.are_projections) {
    const auto [columns, rows, views] = run.grid->size;
    text += line("Images", fmt::format("line integrals in {} views of {} x {} pixels", views, columns, rows));
  } else if (run.grid) {
    text += describe_grid(*run.grid, run.unit == "1/pixel" ? "pixel" : "mm") + line("Unit", run.unit);
  }
  text += line("Version", run.version) + line("Device", run.device_kind) + line("Hash", run.hash);
  const io::Json defaults = io::to_json(io::ScanSettings{});
  const char* label = "Settings";
  for (const io::Key& key : io::all_keys()) {
    const io::Json value = io::setting_in(settings, key);
    if (value.is_null() || value == io::setting_in(defaults, key)) continue;
    const std::string shown = io::compact_text(value);
    constexpr std::size_t kLongestValue = 60;
    text += labelled(std::exchange(label, ""), fmt::format("{} = {:.{}}{}", key.path(), shown, kLongestValue,
                                                           shown.size() > kLongestValue ? "..." : ""));
  }
  fmt::print("{}{}", text, settings.is_null() ? line(label, "") : "");
  return kDone;
}

}  // namespace recon::cli
