#include "app/core/in_memory.hpp"

#include "app/core/reconstruction.hpp"
#include "recon/core/memory.hpp"
#include "recon/core/stopwatch.hpp"
#include "recon/volume/memory_sink.hpp"

namespace recon::app {

Floats allocate_floats(Index count, std::string_view what) {
  if (const Index free = free_host_memory(); count * kFloatBytes > spare_of(free)) {
    throw ResourceError("{} needs {} of memory, and {} is free. Write it to a file instead", what,
                        format_bytes(count * kFloatBytes), format_bytes(free));
  }
  Floats floats(new float[count]);
  prefer_huge_pages(std::as_writable_bytes(std::span(floats.get(), count)));
  return floats;
}

HeldVolume run_job_in_memory(const Job& job, JobObserver& observer, const std::stop_token& stop) {
  const Stopwatch watch;
  Report report;
  RunOptions options;
  options.threads = job.resources.thread_count();
  options.stop = stop;
  options.progress = std::bind_front(&JobObserver::progressed, &observer);
  options.iterated = std::bind_front(&JobObserver::iterated, &observer);
  options.warn = [&](const std::string& warning) {
    if (report.note_warning(warning)) observer.warned(warning);
  };

  io::OpenScan& scan = report.scan = io::open_scan(job.settings);
  Warnings of_devices;
  const Team team = Team::choose(job.device, job.resources, of_devices);
  std::ranges::for_each(of_devices, options.warn);
  require_shareable(job.settings.method, team);
  report.findings = measure(scan, measuring_for(job, observer, stop));
  Reconstruction work(scan);
  std::ranges::for_each(scan.warnings, options.warn);
  const VolumeGrid& grid = work.grid();
  report.describe(work.kind(), grid, team.members());

  Floats voxels = allocate_floats(grid.voxels(), "the volume");
  report.plan = work.plan(scan.acquisition, team, stop, reserve_for(grid.voxels(), team.budget()));
  observer.started(report);
  MemorySink sink(grid, options.threads, voxels.get());
  report.note_result(work.run(scan.acquisition, team, sink, options));
  report.result.require_plausible();
  report.total_seconds = watch.seconds();
  return {std::move(report), std::move(voxels)};
}

}  // namespace recon::app
