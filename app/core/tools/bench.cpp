#include "app/core/tools/bench.hpp"

#include <random>

#include "io/system/machine.hpp"
#include "recon/analytic/trajectory.hpp"
#include "recon/core/stopwatch.hpp"
#include "recon/projections/memory_source.hpp"
#include "recon/volume/memory_sink.hpp"

namespace recon::app {
namespace {

/// Returns the distance from the phantom, sampled at random voxels all over the field of view.
double distance_from(const Phantom& phantom, std::span<const float> voxels, const VolumeGrid& grid,
                     const VolumeMask& seen) {
  constexpr Index kSamples = 200000;
  std::mt19937_64 random;
  std::vector<VoxelRun> lines(grid.size[1]);
  std::vector<float> found;
  std::vector<float> truth;
  for (Index k = 0; k < grid.size[2]; ++k) {
    seen.fill({k, k + 1}, lines);
    for (Index n = 0; n < ceil_div(kSamples, grid.size[2]); ++n) {
      const auto i = static_cast<Index>(random() % grid.size[0]);
      const auto j = static_cast<Index>(random() % grid.size[1]);
      if (i < lines[j].begin || i >= lines[j].end) continue;
      found.push_back(voxels[(k * grid.size[1] + j) * grid.size[0] + i]);
      truth.push_back(static_cast<float>(phantom.attenuation_at(grid.position(i, j, k))));
    }
  }
  return relative_l2(found, truth);
}

SimulatedScan rod_scan(const Bench& bench, const Device& device) {
  const Index usual = device.free_device_memory() > 0 ? 512 : 256;
  Simulation simulation;
  simulation.phantom = PhantomName::rod;
  simulation.size.columns = bench.size.columns > 0 ? bench.size.columns : usual;
  simulation.size.rows = bench.size.rows > 0 ? bench.size.rows : simulation.size.columns;
  simulation.views = bench.views > 0 ? bench.views : simulation.size.columns;
  simulation.arc_deg = bench.arc_deg;
  simulation.detector.photons = SimulatedDetector::kMostPhotons;
  simulation.rays = 1;
  simulation.overrides = {
      "volume.mask=false", "volume.center_mm=[0,0,0]",
      fmt::format("volume.size=[{0},{0},{1}]", simulation.size.columns, simulation.size.rows)};
  std::ranges::copy(bench.overrides, std::back_inserter(simulation.overrides));
  return simulate(simulation);
}

/// Holds another source's views, all read beforehand.
class LoadedSource final : public MemorySource {
 public:
  LoadedSource(const ProjectionSource& files, const Context& context)
      : MemorySource(files.info()), files_(&files) {
    Threads(reading_threads(files.info(), 0, context)).for_each(info().views, [&](Index view) {
      throw_if_stopped(context.stop);
      files.read(view, {0, info().size.rows}, view_bytes(view));
    });
  }

  [[nodiscard]] std::string name(Index view) const override { return files_->name(view); }

 private:
  const ProjectionSource* files_;
};

void require_room(const SourceInfo& info, const VolumeGrid& grid) {
  const Index bytes = info.views * info.view_bytes() + grid.voxels() * kFloatBytes;
  if (const Index free = io::free_host_memory(); bytes > spare_of(free)) {
    throw ResourceError(
        "the benchmark holds the scan and the volume, {}, but {} is free. Choose a smaller one",
        format_bytes(bytes), format_bytes(free));
  }
}

}  // namespace

BenchResult run_bench(const Bench& bench, const std::stop_token& stop, Observer& observer) {
  Context context = host_context(bench.resources, stop, &observer);
  Report report;
  report.note_workers(add_workers(context, bench.device, bench.resources));
  std::optional<SimulatedScan> simulated =
      bench.scan ? std::nullopt : std::optional(rod_scan(bench, *context.worker().device));
  if (simulated) simulated->scan.settings.projections.inspect = false;
  const Resolved resolved =
      resolve(simulated ? simulated->scan : io::open_scan(bench.scan.value_or(io::ScanSettings{})),
              context.without_progress());
  report.note_resolved(resolved);
  const VolumeGrid& grid = resolved.grid;

  Acquisition loaded = resolved.scan.acquisition();
  const SourceInfo& info = resolved.scan.images().info();
  require_room(info, grid);
  loaded.projections = std::make_shared<LoadedSource>(resolved.scan.images(), context);
  MemorySink volume(grid, context.threads);
  const Index held =
      context.memory.set_by_user ? 0 : info.views * info.view_bytes() + grid.voxels() * kFloatBytes;

  BenchResult result;
  for (int run = 0; run <= bench.runs; ++run) {
    const std::string earlier = report.result.hash;
    const Stopwatch watch;
    // Each run gets a scan of its own, so that it measures what the corrections need as a job would.
    report.result = reconstruct(Scan(loaded, resolved.scan.corrections()), *resolved.method, grid, volume,
                                context.reserving(held).without_progress());
    report.total_seconds = watch.seconds();
    report.plan = report.result.plan;
    // The scan and the volume do not count as working memory.
    report.plan.memory.host -= held;
    report.warnings = context.warnings();
    report.result.require_plausible();
    context.progress(static_cast<double>(run + 1) / (bench.runs + 1));
    if (run == 0) continue;
    if (report.result.hash != earlier) throw ResultError("the runs differ. Do not trust {}", report.device);
    result.runs.push_back(report);
  }
  // Laminography sees too little of a rod to show it.
  if (!simulated || path_of(resolved.scan.geometry(), resolved.scan.orbit()) == Path::laminography)
    return result;

  const double distance = distance_from(simulated->phantom, volume.take(), grid,
                                        resolved.method->field_of_view(resolved.scan, grid));
  if (distance > BenchResult::kPhantomLimit) {
    throw ResultError(
        "the volume is not the phantom: the relative error is {:.2g}. Give more views, or check 'recon "
        "devices --test'",
        distance);
  }
  result.from_phantom = distance;
  return result;
}

}  // namespace recon::app
