#include "app/core/output/recorded_run.hpp"

#include <nlohmann/json.hpp>

#include "app/core/output/record.hpp"
#include "io/images/zarr/zarr_paths.hpp"
#include "io/scan/file_pattern.hpp"
#include "io/scan/scan_file.hpp"
#include "io/scan/settings_json.hpp"
#include "io/system/input_file.hpp"
#include "io/text/text_file.hpp"
#include "io/volumes/open_volume.hpp"
#include "io/volumes/own_files.hpp"

namespace recon::app {
namespace {

/// A scanner's own file may be JSON too.
std::optional<RecordedRun> run_of_report(const std::filesystem::path& path) {
  if (std::error_code absent; !is_regular_file(path, absent)) return std::nullopt;
  const io::Json report = io::parse_untrusted(io::InputFile(path).start(io::kMostTextBytes + 1), path);
  const auto text = [&](const char* pointer) {
    const io::Json::json_pointer at(pointer);
    return report.contains(at) && report[at].is_string() ? report[at].get<std::string>() : "";
  };
  if (text("/hash").empty() || !report.contains("scan")) return std::nullopt;
  RecordedRun run;
  run.name = path;
  run.files = {path};
  run.source = text("/source").empty() ? text("/record/folder") : text("/source");
  run.settings = io::compact_text(report["scan"]);
  run.version = text("/version");
  run.device_kind = text("/device_kind");
  run.hash = text("/hash");
  run.inputs = text("/record/inputs");
  run.is_part = report.contains("sweep");
  return run;
}

/// A key that differs from the first scan's file counts for all scans of a stack, so what that file leaves to
/// be measured must be left so again.
void leave_measuring_to_each_scan(io::Json& keys, const std::filesystem::path& first_scan) {
  const io::Json own = io::ScanSource::locate(first_scan).read();
  for (const io::Key& key : io::all_keys()) {
    if (key.name != "axis_column_px" && key.name != "axis_tilt_deg" && key.name != "white_level") continue;
    if (const io::Json value = io::setting_in(own, key); value.is_null() || value == "auto")
      io::override_setting(keys, key.path(), value);
  }
}

}  // namespace

RecordedRun RecordedRun::of_volume(const io::ImageFile& volume) {
  const io::ImageLayout& layout = volume.layout();
  RecordedRun run;
  run.name = volume.path();
  run.files = io::files_of_volume(volume);
  run.source = layout.field("recon_source");
  run.settings = layout.field("recon_settings");
  run.version = layout.field("recon_version");
  run.device_kind = layout.field("recon_device_kind");
  run.hash = layout.field("recon_hash");
  run.inputs = layout.field("recon_inputs");
  const std::string length = layout.field("recon_length_unit");
  run.unit = length == "pixel" ? "1/pixel" : "1/mm";
  if (layout.hounsfield()) run.unit = "HU";
  if (layout.fields.empty()) run.unit.clear();
  run.grid = layout.volume_grid();
  std::string keys;
  for (const auto& [key, value] : layout.fields) keys += key + '\n';
  run.are_projections = io::own_file_by_keys(keys) == io::OwnFile::projections;
  if (run.are_projections) run.unit = "line integral";
  const std::string names = layout.field(run.are_projections ? "recon_projection_of" : "recon_difference_of");
  for (const io::Json& each : io::parse_untrusted(names.empty() ? "[]" : names, run.name)) {
    if (each.is_string()) run.made_from.push_back(each.get<std::string>());
  }
  run.is_part = !layout.field("recon_sweep").empty() || !layout.field("recon_cropped_from").empty();
  return run;
}

std::optional<RecordedRun> RecordedRun::of(const std::filesystem::path& path) {
  if (io::extension_of(path) == ".json") return run_of_report(path);
  const std::filesystem::path volume = io::volume_named_by(path);
  return volume.empty() ? std::nullopt : std::optional(of_volume(*io::open_volume(volume)));
}

std::optional<RecordedRun> RecordedRun::of_any_output(const std::filesystem::path& path) {
  if (std::optional<RecordedRun> run = of(path)) return run;
  const bool is_computed = !is_directory(path) && io::made_by_recon(path) == io::OwnFile::projections;
  return is_computed ? std::optional(of_volume(*io::open_volume(path))) : std::nullopt;
}

io::Json RecordedRun::keys(const std::filesystem::path& scan) const {
  const io::Json recorded = io::parse_untrusted(settings, name);
  if (!recorded.is_object()) return {};
  // A report has more than keys, and the distances that were fitted to a geometry give way to it.
  io::Json own = io::Json::object();
  io::lay_over(own, recorded);
  if (!scan.empty() && own.contains("/stack/scans"_json_pointer)) leave_measuring_to_each_scan(own, scan);
  return own;
}

io::ScanSettings RecordedRun::settings_to_repeat(std::span<const std::string> overrides) const {
  if (are_projections || (source.empty() && io::is_zarr(name)))
    throw InputError(
        "{} records no run to repeat. If it holds projections, open the folder that it lies in, or name it "
        "in a scan file",
        name.string());
  if (source.empty() || keys({}).is_null())
    throw InputError("{} does not record its {}, so its run cannot be repeated. Name the scan instead",
                     name.string(), source.empty() ? "scan" : "settings");
  if (is_part)
    throw InputError("{} is from a sweep or a crop, which cannot be repeated. Its scan is {}", name.string(),
                     source);
  const std::filesystem::path scan = io::resolve_path("/", source);
  if (std::error_code absent; !exists(scan, absent))
    throw InputError("{} was made from {}, which is no longer there", name.string(), source);
  io::ScanSettings repeated = io::settings_from_json(keys(scan));
  repeated.file = scan;
  repeated.folder = is_directory(scan) && !io::is_zarr_scan(scan) ? scan : scan.parent_path();
  return io::with_overrides(repeated, overrides);
}

std::string RecordedRun::explain_other_hash(const Report& repeated) const {
  std::string why = version == app::version()
                        ? "The version is the same"
                        : fmt::format("That was version {}, and this is {}", version, app::version());
  if (inputs.empty()) return why + ". Whether the scan's files have changed is not recorded";
  return why + (inputs == (grid ? lasting_inputs_digest : inputs_digest)(repeated.scan)
                    ? ". The scan's files are unchanged"
                    : ". The scan's files have been changed or copied since");
}

}  // namespace recon::app
