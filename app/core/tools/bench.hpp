#pragma once

#include "app/core/output/report.hpp"
#include "app/core/setup/devices.hpp"
#include "app/core/tools/simulate.hpp"

namespace recon::app {

/// Times reconstructions from the host's memory to the host's memory.
struct Bench {
  /// If there is none, a noisy scan of a rod is simulated, and reconstructed with no mask.
  std::optional<io::ScanSettings> scan;
  /// These describe the simulated scan. A 0 chooses a number that suits the device.
  Index views = 0;
  ImageSize size;
  double arc_deg = 360;
  std::vector<std::string> overrides;

  std::string device = "auto";
  Resources resources;
  int runs = 5;  ///< One more run comes first, to warm up.
};

struct BenchResult {
  /// Noise and blurred edges account for about a third of this.
  static constexpr double kPhantomLimit = 0.3;

  std::vector<Report> runs;
  /// For a simulated scan, this is the relative L2 distance from the truth in the field of view.
  std::optional<double> from_phantom;
};

/// Throws ResultError if the runs differ, or if the volume is not the phantom.
BenchResult run_bench(const Bench& bench, const std::stop_token& stop, Observer& observer);

}  // namespace recon::app
