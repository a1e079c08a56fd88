#pragma once

#include <filesystem>
#include <string>

namespace recon::io {

/// Returns a line with a file's name, size and time of modification. No program can set the time of the last
/// change back, so with that the line notices every edit. Throws InputError if the file cannot be reached.
std::string file_stamp(const std::filesystem::path& file, bool with_last_change);

bool is_writable(const std::filesystem::path& path);

/// Says whether a name fits a shell's pattern, in which a backslash is an ordinary character.
bool fits_pattern(const std::string& name, const std::string& pattern, bool any_case);

}  // namespace recon::io
