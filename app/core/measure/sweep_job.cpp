#include "app/core/measure/sweep_job.hpp"

#include <nlohmann/json.hpp>

#include "app/core/measure/measure.hpp"
#include "app/core/output/outputs.hpp"
#include "app/core/prepare.hpp"
#include "io/scan/settings_json.hpp"
#include "io/system/locks.hpp"
#include "io/volumes/nrrd_writer.hpp"
#include "recon/core/stopwatch.hpp"
#include "recon/corrections/full_survey.hpp"
#include "recon/projections/cached_source.hpp"

namespace recon::app {

SweepReport run_sweep_job(const Job& job, const Sweep& sweep, JobObserver& observer,
                          const std::stop_token& stop) {
  const Stopwatch watch;
  io::require_extension(job.output, ".nrrd");
  Job plain = job;
  plain.settings.output = {};
  Outputs outputs(plain);

  SweepReport result{{}, sweep, {}};
  Report& report = result.report;
  io::OpenScan& scan = report.scan = io::open_scan(plain.settings);
  io::refuse_overwriting(existing_outputs(plain), scan.files);
  swept_value(scan, sweep.key, sweep.first);  // a wrong key costs no time
  report.findings = measure(scan, measuring_for(job, observer, stop));
  if (std::exchange(scan.settings.method, Method::fdk) != Method::fdk)
    scan.warnings.emplace_back("a sweep reconstructs by FDK, whatever reconstruction.method says");
  const FdkSetup volume = prepare(scan);
  const auto backend = choose_backend(job.device, scan.warnings);
  report.describe(volume.weights.kind(), volume.grid, {Member::of(*backend, job.resources)});
  const Index slice = volume.grid.size[2] / 2;
  const Range across{0, volume.grid.size[0]};
  report.grid = volume.grid.part({across, Range{0, volume.grid.size[1]}, Range{slice, slice + sweep.count}});

  // Half of the memory keeps the rows that each step reads again.
  Budget budget = budget_for(job.resources, *backend);
  const Index cache_bytes = budget.host.bytes / 2;
  const SurveyBytes bytes = survey_bytes(scan.acquisition, 1);
  require_memory(2 * (bytes.kept + bytes.least), budget.host, "for a sweep");
  const Means means{budget.threads, cache_bytes - bytes.kept, stop};
  auto surveyed = std::make_shared<Survey>(survey(scan.acquisition, means));
  scan.acquisition.projections = std::make_shared<CachedSource>(scan.acquisition.projections, cache_bytes);
  budget.host_reserved = cache_bytes + 2 * report.grid.slice_voxels() * kFloatBytes;
  report.warnings = scan.warnings;
  std::ranges::copy(survey_warnings(*surveyed, scan.acquisition), back_inserter(report.warnings));
  for (const std::string& warning : report.warnings) observer.warned(warning);

  const auto fields = [&] {
    io::Json json = volume_fields(report);
    json["recon_sweep"] = {{"key", "geometry." + sweep.key}, {"first", sweep.first}, {"step", sweep.step}};
    return json;
  };
  io::NrrdWriter writer(outputs.volume, report.grid, fields());
  HashingSink sink(report.grid, writer, 1);
  observer.started(report);
  const auto adapted = [&](const Acquisition& trial) {
    adapt_survey(*surveyed, trial, means);
    return surveyed;
  };
  run_sweep(sweep, {&scan, &volume, slice, backend.get(), budget, adapted}, stop,
            [&](const SweptSlice& found) {
              sink.write({found.step, found.step + 1}, found.voxels);
              report.result.statistics.add(found.voxels);
              result.sharpness.push_back(found.sharpness);
              observer.progressed(static_cast<double>(found.step + 1) / static_cast<double>(sweep.count));
            });
  report.result.hash = sink.hash();
  report.result.all_zero = sink.all_zero();
  report.result.require_plausible();
  report.total_seconds = watch.seconds();
  writer.finish(fields());
  if (outputs.report) outputs.report->write_text(io::readable_text(sweep_json(result)));
  const io::FolderLock lock(job.output);
  throw_if_stopped(stop);
  outputs.volume.publish();
  if (outputs.report) outputs.report->publish();
  return result;
}

io::Json sweep_json(const SweepReport& result) {
  const Report& report = result.report;
  io::Json values;
  for (Index step = 0; step < result.sweep.count; ++step) values.push_back(result.sweep.value(step));
  return {{"format_version", io::kFormatVersion},
          {"version", version()},
          {"device", report.device},
          {"hash", report.result.hash},
          {"seconds", {{"total", rounded(report.total_seconds, 6)}}},
          {"sweep",
           {{"key", "geometry." + result.sweep.key},
            {"values", values},
            {"sharpness", result.sharpness},
            {"sharpest", result.sweep.value(result.sharpest())}}},
          {"warnings", report.warnings},
          {"scan", io::scan_json(report.scan)}};
}

}  // namespace recon::app
