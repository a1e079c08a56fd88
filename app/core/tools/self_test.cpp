#include "app/core/tools/self_test.hpp"

#include "app/core/devices.hpp"
#include "app/core/output/repeat.hpp"
#include "recon/cpu/cpu_backend.hpp"
#include "recon/phantom/catalogue.hpp"
#include "recon/phantom/simulated_source.hpp"
#include "recon/pipeline/pipeline.hpp"
#include "recon/volume/memory_sink.hpp"

namespace recon::app {

SelfTest test_device(const Backend& backend, const std::stop_token& stop) {
  // More views than a group and more slices than a tile, so that sums are continued and slabs are joined.
  constexpr int kViews = 150;
  constexpr CircularScan kCircle{.source_to_axis_mm = 100,
                                 .source_to_detector_mm = 200,
                                 .pixel_mm = {1, 1},
                                 .axis_column_px = 46.3,
                                 .central_row_px = 48.6,
                                 .axis_tilt_deg = 1};
  std::vector<double> angles_deg(kViews);
  for (int view = 0; view < kViews; ++view) angles_deg[view] = 360.0 * view / kViews;
  const Phantom phantom = balls_phantom(20);
  const Acquisition scan =
      simulate_scan(phantom, circular_geometry(kCircle, {96, 96}, angles_deg),
                    {.center = {}, .radius_mm = kCircle.source_to_axis_mm}, SimulatedDetector{}, 1);
  const FdkSetup setup = set_up_fdk(scan.geometry, scan.orbit, {}, {});

  const auto volume_from = [&](const Backend& device) {
    const Budget budget = budget_for({}, device);
    RunOptions options;
    options.threads = budget.threads;
    options.poison = poison_for_run(1);
    options.stop = stop;
    MemorySink sink(setup.grid);
    reconstruct(scan, setup, make_plan(scan, setup, device, budget), device, sink, options);
    return sink.take();
  };
  const std::vector<float> volume = volume_from(backend);
  return {.from_phantom = relative_l2(volume, phantom.sample(setup.grid)),
          .from_cpu = relative_l2(volume, volume_from(*make_cpu_backend()))};
}

}  // namespace recon::app
