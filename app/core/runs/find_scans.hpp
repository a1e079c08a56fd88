#pragma once

#include <filesystem>
#include <vector>

namespace recon::app {

/// Returns the scans that a path stands for, sorted by name: those that files describe, and folders of bare
/// images. If it is one scan, or none can be recognized, returns the path itself; opening that reports what
/// is wrong.
std::vector<std::filesystem::path> find_scans(const std::filesystem::path& path);

/// Returns only the scans that can be recognized in a folder, or so many levels of folders below it.
std::vector<std::filesystem::path> scans_within(const std::filesystem::path& folder, int levels);

}  // namespace recon::app
