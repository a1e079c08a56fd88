#pragma once

#include "app/core/output/report.hpp"
#include "app/core/setup/job.hpp"

namespace recon::app {

/// Reconstructs from files to files. It publishes the outputs only if all went well, and only the report if
/// the runs differ. `choose` replaces `job.device`.
Report run_job(const Job& job, JobObserver& observer, const std::stop_token& stop,
               const DeviceChooser& choose = {});

/// Does the same for one volume. `resolved` spares it the measuring, if it is given.
Report run_volume_job(const Job& job, const Resolved* resolved, JobObserver& observer,
                      const std::stop_token& stop, const DeviceChooser& choose);

}  // namespace recon::app
