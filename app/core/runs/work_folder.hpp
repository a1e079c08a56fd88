#pragma once

// Keeps the volumes of all scans' runs within the work folder's cap.

#include <filesystem>
#include <span>
#include <vector>

#include "recon/core/index.hpp"

namespace recon::app {

struct KeptVolume {
  std::filesystem::path file;
  Index bytes = 0;
};

/// Deletes the oldest volumes that this version can make again from files that are still as they were, until
/// all fit in `cap_bytes`. Their reports stay, and so do pinned volumes. If that is not enough, returns the
/// oldest of the others, as many as would have to go; only the user may delete those.
std::vector<KeptVolume> prune(const std::filesystem::path& work_folder, Index cap_bytes,
                              std::span<const std::filesystem::path> spared);

}  // namespace recon::app
