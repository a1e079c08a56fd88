#pragma once

#include "app/core/setup/job.hpp"

namespace recon::app {

/// Works for the root until the root closes the link, which is all that a rank other than 0 does. Of the job
/// it uses only the link, the device and the resources. A run's errors go to the root, so this throws only if
/// it is stopped or the link breaks.
void run_worker_rank(const Job& job, const std::stop_token& stop);

}  // namespace recon::app
