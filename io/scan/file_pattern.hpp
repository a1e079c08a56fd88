#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace recon::io {

/// Finds `name` within `folder`. Backslashes count as slashes where that leads to a folder. Letter case and
/// encoding are ignored, unless a file has that very name.
std::filesystem::path resolve_path(const std::filesystem::path& folder, std::string name);

/// Returns a pattern that matches just this text.
std::string literal_pattern(std::string_view text);

/// Results are volumes, slices and previews that recon wrote. They often lie in the scan's folder, and are
/// never its images.
enum class Results : std::uint8_t { left_out, included };

/// Returns the files that match, in numeric order (2 before 10) and without dot-files. Wildcards may stand in
/// the last part of the pattern only. Letter case is ignored if nothing matches otherwise.
std::vector<std::filesystem::path> match_files(const std::filesystem::path& folder,
                                               const std::string& pattern,
                                               Results results = Results::left_out);

/// Returns the sub-folders sorted, and without hidden ones.
std::vector<std::filesystem::path> subfolders(const std::filesystem::path& folder);

}  // namespace recon::io
