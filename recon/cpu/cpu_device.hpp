#pragma once

#include <memory>

#include "recon/projectors/device.hpp"

namespace recon {

std::unique_ptr<Device> make_cpu_device();

/// Gives the context one worker, which is the CPU with all its threads. What is measured there is the same
/// whichever device reconstructs.
Context on_cpu(Context context);

}  // namespace recon
