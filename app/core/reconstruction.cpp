#include "app/core/reconstruction.hpp"

#include "app/core/prepare.hpp"

namespace recon::app {

Reconstruction::Reconstruction(io::OpenScan& scan) {
  io::ScanSettings& settings = scan.settings;
  if (settings.method == Method::fdk) {
    fdk_ = std::make_unique<FdkSetup>(prepare(scan));
    if (settings.iterative.iterations || settings.iterative.strength)
      scan.warnings.emplace_back(
          R"(the settings of the iterations have no effect while reconstruction.method is "fdk")");
    return;
  }
  iterative_ = std::make_unique<IterativeSetup>(
      set_up_iterative(scan.acquisition.geometry, scan.acquisition.orbit, settings.volume, settings.method,
                       settings.iterative, settings.fdk));
  settings.volume = request_for(iterative_->grid, settings.volume.mask);
  settings.iterative = iterative_->options;
  std::ranges::copy(iterative_->warnings, std::back_inserter(scan.warnings));
}

Plan Reconstruction::estimate(const Acquisition& scan, const Backend& backend, const Budget& budget) const {
  return fdk_ ? make_plan(scan, *fdk_, backend, budget)
              : plan_iterations(scan, *iterative_, backend, budget, false).summary();
}

Plan Reconstruction::plan(const Acquisition& scan, const Backend& backend, const Budget& budget,
                          const std::stop_token& stop, Index first_slice) {
  if (fdk_) return fdk_plan_ = make_plan(scan, *fdk_, backend, budget, first_slice);
  iterative_plan_ =
      std::make_unique<IterativePlan>(plan_iterations(scan, *iterative_, backend, budget, true, stop));
  return iterative_plan_->summary();
}

RunResult Reconstruction::run(const Acquisition& scan, const Backend& backend, VolumeSink& sink,
                              const RunOptions& options) const {
  return fdk_ ? reconstruct(scan, *fdk_, fdk_plan_, backend, sink, options)
              : iterate(scan, *iterative_, *iterative_plan_, backend, sink, options);
}

}  // namespace recon::app
