#pragma once

// These calls find out how much of the machine this process may use.

#include <filesystem>
#include <vector>

#include "recon/core/memory.hpp"

namespace recon::io {

/// Returns the bytes that this process can still take without swapping or passing a container's limit. `root`
/// is where /proc and /sys are found.
Index free_host_memory(const std::filesystem::path& root = "/");

/// Lists the cores on which this process may run.
std::vector<int> allowed_cores();

}  // namespace recon::io
