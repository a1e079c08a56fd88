#pragma once

#include <filesystem>
#include <string>

#include "recon/core/index.hpp"

namespace recon::io {

/// Returns a line with a file's name, size and time of modification. No program can set the time of the last
/// change back, so with that the line notices every edit. A folder has the lines of all files in it. Throws
/// InputError if the file cannot be reached.
std::string file_stamp(const std::filesystem::path& file, bool with_last_change);

/// Returns a file's size, or that of a folder's files, counted until they are `enough`. It is 0 on failure.
Index stored_bytes(const std::filesystem::path& path, Index enough = INT64_MAX);

bool is_writable(const std::filesystem::path& path);

/// Says whether a name fits a shell's pattern, in which a backslash is an ordinary character.
bool fits_pattern(const std::string& name, const std::string& pattern, bool any_case);

}  // namespace recon::io
