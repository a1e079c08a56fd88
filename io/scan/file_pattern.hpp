#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "recon/core/error.hpp"

namespace recon::io {

/// `name` within `folder`. Backslashes count as slashes, unless a file has them in its name.
std::filesystem::path resolve_path(const std::filesystem::path& folder, std::string name);

/// The files that match, in numeric order (2 before 10) and without dot-files. Wildcards may stand in the
/// last part of the pattern only. Letter case is ignored if nothing matches otherwise.
std::vector<std::filesystem::path> match_files(const std::filesystem::path& folder,
                                               const std::string& pattern);

/// Throws InputError if the files are numbered regularly but for a break. Warns of names unlike the rest.
void check_numbering(std::span<const std::filesystem::path> files, Warnings& warnings);

}  // namespace recon::io
