#pragma once

#include "app/core/devices.hpp"
#include "io/mpi/link.hpp"

namespace recon::app {

/// All that a rank other than 0 does: works as rank 0 says, until that closes the link. The errors of a job
/// go to rank 0, so this throws only if it is stopped or the link breaks.
void follow(mpi::Link& link, std::string_view device, const Resources& resources,
            const std::stop_token& stop);

}  // namespace recon::app
