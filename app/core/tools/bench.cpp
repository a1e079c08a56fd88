#include "app/core/tools/bench.hpp"

#include <random>

#include "app/core/measure/measure.hpp"
#include "app/core/reconstruction.hpp"
#include "recon/core/memory.hpp"
#include "recon/core/stopwatch.hpp"
#include "recon/projections/kept_source.hpp"
#include "recon/volume/memory_sink.hpp"

namespace recon::app {
namespace {

/// At voxels drawn from all over the field of view.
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

SimulatedScan rod_scan(const Bench& bench, const Backend& backend) {
  const Index usual = backend.free_device_memory() > 0 ? 512 : 256;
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

/// Another source's views, all read beforehand.
class LoadedSource final : public ProjectionSource {
 public:
  LoadedSource(const ProjectionSource& files, const std::stop_token& stop)
      : kept_(files, {0, files.info().size.rows}, files.info().views),
        info_{.size = files.info().size,
              .views = files.info().views,
              .type = files.info().type,
              .counts = files.info().counts} {
    Threads(files.info().sequential ? 1 : available_cores()).for_each(info_.views, [&](Index view) {
      throw_if_stopped(stop);
      read_floats(kept_, view, {0, 1});
    });
  }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Index view, Range rows, std::span<std::byte> out) const override { kept_.read(view, rows, out); }
  [[nodiscard]] std::string name(Index view) const override { return kept_.name(view); }

 private:
  KeptSource kept_;
  SourceInfo info_;
};

void require_room(const SourceInfo& info, const VolumeGrid& grid) {
  const Index bytes = info.views * info.view_bytes() + grid.voxels() * kFloatBytes;
  if (const Index free = free_host_memory(); bytes > spare_of(free)) {
    throw ResourceError(
        "the benchmark holds the scan and the volume, {}, but {} is free. Choose a smaller one",
        format_bytes(bytes), format_bytes(free));
  }
}

}  // namespace

BenchResult run_bench(const Bench& bench, const std::stop_token& stop,
                      const std::function<void(double)>& progress) {
  Report report;
  const Team team = Team::choose(bench.device, bench.resources, report.warnings);
  const std::optional<SimulatedScan> simulated =
      bench.scan ? std::nullopt : std::optional(rod_scan(bench, team.backend()));
  report.scan = simulated ? simulated->scan : io::open_scan(bench.scan.value_or(io::ScanSettings{}));
  report.findings = measure(report.scan, {host_budget(bench.resources), stop, {}, {}});
  const Reconstruction work(report.scan);
  const VolumeGrid& grid = work.grid();
  std::ranges::copy(report.scan.warnings, std::back_inserter(report.warnings));
  report.describe(work.kind(), grid, team.members());

  Acquisition scan = report.scan.acquisition;
  require_room(scan.projections->info(), grid);
  scan.projections = std::make_shared<LoadedSource>(*report.scan.acquisition.projections, stop);
  MemorySink volume(grid, bench.resources.thread_count());

  BenchResult result;
  RunOptions options;
  options.threads = bench.resources.thread_count();
  options.stop = stop;
  options.warn = [&](const std::string& warning) { report.warnings.push_back(warning); };
  for (int run = 0; run <= bench.runs; ++run) {
    const std::string earlier = report.result.hash;
    const Stopwatch watch;
    Reconstruction own(report.scan);
    report.plan = own.plan(scan, team, stop);
    report.result = own.run(scan, team, volume, options);
    report.total_seconds = watch.seconds();
    report.result.require_plausible();
    progress(static_cast<double>(run + 1) / (bench.runs + 1));
    options.warn = nullptr;
    if (run == 0) continue;
    if (report.result.hash != earlier) throw ResultError("the runs differ. Do not trust {}", report.device);
    result.runs.push_back(report);
  }
  if (!simulated) return result;

  const double distance = distance_from(
      simulated->phantom, volume.take(), grid,
      VolumeMask(grid, FieldOfView(scan.geometry,
                                   work.fdk() != nullptr ? work.fdk()->weights.open_edge() : std::nullopt)));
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
