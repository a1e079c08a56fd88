#include "app/core/jobs/sweep_job.hpp"

#include <nlohmann/json.hpp>

#include "app/core/output/outputs.hpp"
#include "io/scan/settings_json.hpp"
#include "io/system/locks.hpp"
#include "io/volumes/nrrd_writer.hpp"
#include "recon/core/stopwatch.hpp"

namespace recon::app {
namespace {

/// Measures what the corrections need, and then lets up to half of the memory keep the rows that each step
/// reads again. They count against the first worker's share. Returns the context that leaves room for them.
Context keep_rows(Scan& scan, const Context& context) {
  const ScanOutline outline = scan.outline();
  require_memory(2 * (outline.kept_bytes + outline.least_bytes), context.memory, "for a sweep");
  const Index half = context.spare_bytes() / 2;
  std::ignore = scan.corrected(context.with_spare(half - outline.kept_bytes));
  const SourceInfo& images = scan.whole().acquisition().projections->info();
  const Index bytes = std::min(half / std::ssize(context.workers), images.views * images.view_bytes());
  scan = scan.keeping_rows(bytes);
  return context.reserving(bytes);
}

}  // namespace

SweepReport run_sweep_job(const Job& job, const Sweep& sweep, JobObserver& observer,
                          const std::stop_token& stop) {
  const Stopwatch watch;
  io::require_extension(job.output, ".nrrd");
  Job plain = job;
  plain.settings.output = {};
  // A sweep shows one slice of one scan.
  plain.settings.stack = {};
  if (plain.settings.frames.is_series()) plain.settings.frames.index = 0;
  Outputs outputs(plain);
  io::OpenScan opened = io::open_scan(plain.settings);
  io::refuse_overwriting(existing_outputs(plain), opened.files);
  swept_value(opened, sweep.key, sweep.first);  // A wrong key should cost no time.

  SweepReport result{{}, sweep, {}};
  Report& report = result.report;
  ReportKeeper keeper(report, observer);
  Context context = host_context(job.resources, stop, &keeper);
  report.note_workers(add_workers(context, job.device, job.resources));
  Resolved resolved = resolve_for_tuning(std::move(opened), context);
  if (const auto& found = resolved.contradiction;
      found && !found->remedy().starts_with("geometry." + sweep.key))
    context.warn(found->what());
  report.note_resolved(resolved);
  const Index slice = resolved.grid.size[2] / 2;
  std::array<Range, 3> stack = resolved.grid.all();
  stack[2] = {slice, slice + sweep.count};
  report.grid = resolved.grid.part(stack);
  context = keep_rows(resolved.scan, context).reserving(report.grid.slice_voxels() * kFloatBytes);

  const auto fields = [&] {
    io::Json json = volume_fields(report);
    json["recon_sweep"] = {{"key", "geometry." + sweep.key}, {"first", sweep.first}, {"step", sweep.step}};
    return json;
  };
  io::NrrdWriter writer(outputs.volume, report.grid, fields());
  VolumeChain chain(report.grid, {}, writer);
  const Threads one(1);
  observer.started(report);
  run_sweep(sweep, resolved, slice, context, [&](SweptSlice found) {
    chain.add(chain.finish({found.step, found.step + 1}, found.voxels, NAN, one));
    result.sharpness.push_back(found.sharpness);
  });
  static_cast<VolumeSummary&>(report.result) = chain.summary();
  report.result.require_plausible();
  report.total_seconds = watch.seconds();
  writer.finish(fields());
  if (outputs.report) outputs.report->write_text(io::readable_text(sweep_json(result)));
  outputs.volume.prepare();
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
          {"inspection", inspection_json(report.findings)},
          {"warnings", report.warnings},
          {"scan", io::scan_json(report.scan)}};
}

}  // namespace recon::app
