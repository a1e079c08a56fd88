#pragma once

#include "io/scan/scan_source.hpp"

namespace recon::app {

/// These are the median seconds from one step of a dragged setting to a slice's pixels in the app's process.
struct PreviewDelay {
  std::string key;
  Plane plane{};
  double coarse = 0;
  double full = 0;
  std::string device;
};

/// Drags the axis and the strength of the ring correction, as the app does, with `program` for the worker.
std::vector<PreviewDelay> measure_preview_delays(const io::ScanSettings& scan, const std::string& program,
                                                 const std::string& device, const std::stop_token& stop);

}  // namespace recon::app
