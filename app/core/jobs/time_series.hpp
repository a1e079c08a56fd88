#pragma once

#include "app/core/jobs/batch.hpp"

namespace recon::app {

/// Measures the scan once, and then makes and publishes its frames one by one. It ends early if a frame's
/// runs differ.
Report run_time_series(const Job& job, JobObserver& observer, const std::stop_token& stop,
                       const DeviceChooser& choose);

}  // namespace recon::app
