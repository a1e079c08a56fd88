#include "app/core/output/report.hpp"

#include <nlohmann/json.hpp>

#include "io/scan/settings_json.hpp"
#include "io/text/text_file.hpp"
#include "recon/core/stopwatch.hpp"

namespace recon::app {
namespace {

using io::Json;

Json seconds_json(const Report& report) {
  const StageSeconds& s = report.result.seconds;
  Json json{{"calibrate", report.measure_seconds},
            {"startup", s.startup},
            {"survey", s.survey},
            {"read", s.read},
            {"upload", s.upload},
            {"filter", s.filter},
            {"project", s.project},
            {"backproject", s.backproject},
            {"download", s.download},
            {"write", s.write},
            {"verify", report.verify_seconds},
            {"export", report.export_seconds},
            {"total", report.total_seconds}};
  for (Json& value : json) value = std::round(value.get<double>() * 1e6) / 1e6;
  return json;
}

Json statistics_json(const Statistics& statistics) {
  return {{"voxels", statistics.finite()},
          {"min", statistics.min},
          {"max", statistics.max},
          {"percentile_1", statistics.quantile(0.01)},
          {"median", statistics.quantile(0.5)},
          {"percentile_99", statistics.quantile(0.99)}};
}

Json workers_json(const Report& report) {
  Json json = Json::array();
  for (const WorkerInfo& worker : report.workers) {
    json.push_back({{"rank", worker.rank},
                    {"node", worker.node},
                    {"device", worker.device},
                    {"device_kind", worker.traits.kind},
                    {"threads", share_of(worker, report.workers).threads}});
    if (const auto& slices = report.result.slices_by_worker; !slices.empty())
      json.back()["slices"] = slices.at(json.size() - 1);
  }
  return json;
}

}  // namespace

std::string source_of(const io::ScanSettings& settings) {
  std::error_code error;
  if (!settings.arrays.empty() || !exists(settings.file, error)) return "";
  const std::filesystem::path file = absolute(settings.file, error);
  const auto source = is_directory(file, error) ? canonical(file, error)
                                                : canonical(file.parent_path(), error) / file.filename();
  return error ? "" : io::utf8_name(source.native());
}

std::string_view version() { return RECON_VERSION; }

void ReportKeeper::planned(const PlanSummary& plan) {
  if (report_->plan.slabs > 0) return;
  report_->plan = plan;
  next_->started(*report_);
}

void ReportKeeper::warned(const std::string& warning) {
  report_->warnings.push_back(warning);
  next_->warned(warning);
}

void Report::note_workers(std::vector<WorkerInfo> all) {
  workers = std::move(all);
  device = describe_devices(workers);
  device_kind = describe_kinds(workers);
  threads = 0;
  for (const WorkerInfo& worker : workers) threads += share_of(worker, workers).threads;
}

void Report::note_frame(const std::filesystem::path& output, Range views, Report frame) {
  RunResult& own = frame.result;
  frames.push_back({output.string(),
                    views,
                    own.hash,
                    {own.statistics.min, own.statistics.max},
                    frame.total_seconds,
                    frame.quality});
  std::string hashes;
  for (const FrameReport& each : frames) hashes += each.hash;
  own.hash = hex_text(digest_of(std::as_bytes(std::span(hashes))));
  own.statistics.merge(result.statistics);
  own.seconds.add(result.seconds);
  own.updates += result.updates;
  frame.storage.clipped_below += storage.clipped_below;
  frame.storage.clipped_above += storage.clipped_above;
  frame.frames = std::move(frames);
  frame.warnings = std::move(warnings);
  *this = std::move(frame);
}

void Report::note_resolved(const Resolved& resolved) {
  scan = resolved.open;
  source = source_of(scan.settings);
  geometry = resolved.geometry;
  findings = resolved.findings;
  kind = resolved.scan_kind;
  grid = resolved.grid;
  scale = resolved.scan.outline().scale;
  measure_seconds = resolved.seconds;
}

void Report::measure_quality(const Resolved& resolved, const Context& context) {
  const Stopwatch watch;
  quality = quality_of(resolved, resolved.method->options(), context);
  measure_seconds += watch.seconds();
}

void Report::note_result(RunResult found) {
  result = std::move(found);
  if (result.white_level) scan.settings.projections.white_level = result.white_level;
}

double Report::gups() const {
  return result.seconds.backproject > 0
             ? static_cast<double>(result.updates) / result.seconds.backproject / 1e9
             : 0;
}

Json repeat_json(const Report& report) {
  Json json{{"runs", report.runs}, {"identical", report.mismatches.empty()}};
  if (!report.repeat_device.empty()) json["device"] = report.repeat_device;
  if (const auto& slices = report.repeat_slices) json["slices"] = {slices->begin, slices->end - 1};
  for (const Mismatch& mismatch : report.mismatches) {
    Json entry{{"run", mismatch.run}, {"hash", mismatch.hash}, {"stage", mismatch.stage}};
    entry.update(difference_json(mismatch.difference));
    json["differing_runs"].push_back(std::move(entry));
  }
  return json;
}

std::string describe_check(const Json& repeat) {
  std::string text = fmt::format("{} runs", repeat.value("runs", 0));
  if (repeat.contains("device")) text += ", the later on " + repeat["device"].get<std::string>();
  if (repeat.contains("slices"))
    text += fmt::format(", in slices {} to {}", repeat["slices"].at(0).dump(), repeat["slices"].at(1).dump());
  return text;
}

std::string describe_mismatch(const Report& report, const std::filesystem::path& output) {
  return fmt::format(
      "{} of {} runs differ from the first, so {} was not written. The first stage to differ is {}. Unless "
      "the input files changed meanwhile, do not trust {}",
      report.mismatches.size(), report.runs, output.string(), report.mismatches.front().stage,
      report.repeat_device.empty() ? report.device
                                   : fmt::format("{} or {} before 'recon devices --test' has cleared it",
                                                 report.device, report.repeat_device));
}

Json inspection_json(const Findings& findings) {
  Json json = Json::array();
  for (const auto& [kind, subject, before, after] : findings)
    json.push_back({{kind == Finding::Kind::measured ? "measured" : "mended", subject},
                    {"before", before},
                    {"after", after}});
  return json;
}

Json plan_json(const PlanSummary& plan) {
  return {{"slabs", plan.slabs},
          {"slices_per_slab", plan.slab_depth},
          {"views_per_batch", plan.batch_views},
          {"keeps_filtered_views", plan.keeps_filtered_views},
          {"kept_raw_views", plan.kept_raw_views},
          {"host_bytes", plan.memory.host},
          {"device_bytes", plan.memory.device}};
}

Json corrections_json(const Report& report) {
  const Acquisition& scan = report.scan.acquisition;

  const RunResult& result = report.result;
  Json json = Json::object();
  if (scan.late_flats) json["flat_after"] = {{"images", scan.late_flats->info().views}};
  if (scan.bad_pixels) json["bad_pixels"] = {{"with_dead_pixels", result.dead_pixels}};
  if (const auto& file = report.scan.settings.geometry.shifts_file) json["shifts"] = {{"file", *file}};
  if (const auto& shifts = report.scan.settings.geometry.shifts_px)
    json["shifts"] = {{"views", shifts->size()}};
  for (const Correction* correction : result.corrections.all()) {
    for (const auto& [name, value] : result.corrections.figures(*correction))
      json[correction->description().name][name] =
          std::visit([](const auto& held) { return Json(held); }, value);
    const auto* verdict = result.corrections.verdict(*correction);
    if (verdict == nullptr) continue;
    Json& entry = json[correction->description().name];
    entry["applied"] = verdict->reason.empty();
    if (!verdict->reason.empty()) entry["reason"] = verdict->reason;
    if (verdict->before > 0) {
      entry.update({{"flaw", verdict->flaw},
                    {"before", with_digits(verdict->before, 4)},
                    {"after", with_digits(verdict->after, 4)}});
    }
  }
  return json;
}

Json difference_json(const Difference& difference) {
  const auto if_any = [&](Json value) { return difference.differing > 0 ? std::move(value) : Json(); };
  return {{"differing_voxels", difference.differing},
          {"not_finite_voxels", difference.not_finite},
          {"max_abs", difference.max_abs},
          {"rmse", difference.rmse()},
          {"worst_voxel", if_any(difference.worst.value_or(VoxelIndex{}))},
          {"first_voxel", if_any(difference.first)},
          {"last_voxel", if_any(difference.last)}};
}

Json report_json(const Report& report) {
  const RunResult& result = report.result;
  Json json{
      {"format_version", io::kFormatVersion},
      {"version", version()},
      {"finished_at", std::chrono::system_clock::to_time_t(std::chrono::system_clock::now())},
      {"device", report.device},
      {"device_kind", report.device_kind},
      {"threads", report.threads},
      {"hash", result.hash},
      {"scan_kind", report.kind},
      {"slabs", report.plan.slabs},
      {"plan", plan_json(report.plan)},
      {"seconds", seconds_json(report)},
      {"updates", result.updates},
      {"backproject_gups", report.gups()},
      {"statistics", statistics_json(result.statistics)},
      {"repaired_pixels",
       {{"dead", std::max(result.dead_pixels, report.scan.mends.defect_count())},
        {"zero", result.count(&ViewTally::zero)},
        {"not_finite", result.count(&ViewTally::not_finite)},
        {"outliers", result.count(&ViewTally::outliers)}}},
      {"corrections", corrections_json(report)},
      {"inspection", inspection_json(report.findings)},
      {"warnings", report.warnings},
  };
  if (report.geometry) json["calibration"] = findings_json(*report.geometry);
  if (const auto& found = result.convergence)
    json["iterations"] = {{"done", found->residuals.size()},
                          {"residual", found->residual},
                          {"residuals", found->residuals},
                          {"working_size", found->size}};
  for (const auto& [output, views, hash, extremes, seconds, quality] : report.frames) {
    json["frames"].push_back({{"output", output},
                              {"views", {views.begin, views.end - 1}},
                              {"hash", hash},
                              {"min", extremes[0]},
                              {"max", extremes[1]},
                              {"seconds", rounded(seconds, 6)}});
    if (quality) json["frames"].back()["quality"] = quality_json(*quality);
  }
  if (report.quality) json["quality"] = quality_json(*report.quality);
  if (report.workers.size() > 1) json["workers"] = workers_json(report);
  if (const auto& found = report.result.convergence; found && found->resumed > 0)
    json["resumed_iterations"] = found->resumed;
  if (report.resumed_slices > 0) json["resumed_slices"] = report.resumed_slices;
  if (report.runs > 0) json["repeat"] = repeat_json(report);
  if (report.storage.whole_numbers())
    json["clipped_voxels"] = {{"below", report.storage.clipped_below},
                              {"above", report.storage.clipped_above}};
  const Record& record = report.record;
  if (!record.settings.empty())
    json["record"] = {{"folder", record.folder},
                      {"inputs", record.inputs},
                      {"settings", record.settings},
                      {"output", record.output}};
  if (!report.source.empty()) json["source"] = report.source;
  json["scan"] = io::scan_json(report.scan);
  return json;
}

Json voxel_settings(const io::ScanSettings& settings) {
  Json json = io::to_json(settings);
  json.erase("output");
  return json;
}

Json volume_fields(const Report& report) {
  Json fields{{"recon_format_version", io::kFormatVersion},
              {"recon_version", version()},
              {"recon_device_kind", report.device_kind},
              {"recon_hash", report.result.hash.empty() ? hex_text({}) : report.result.hash},
              {"recon_settings", voxel_settings(report.scan.settings)}};
  if (!report.source.empty()) fields["recon_source"] = report.source;
  if (!report.source.empty() && !report.inputs.empty()) fields["recon_inputs"] = report.inputs;
  if (report.scan.settings.geometry.is_in_pixels()) fields["recon_length_unit"] = "pixel";
  if (report.scale.converts()) fields["recon_unit"] = report.scale.unit();
  return fields;
}

}  // namespace recon::app
