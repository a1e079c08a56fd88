#pragma once

#include "io/scan/settings.hpp"

namespace recon::io {

/// Finds the [projections] of a folder of bare images, or of its sub-folders. Flats and darks are known by
/// their names, and the longest other series is the projections. Throws InputError if there are no images, or
/// several scans.
ProjectionSettings discover_images(const std::filesystem::path& folder);

/// Returns a pattern if one matches just these names in this order, and otherwise the list.
FileSet file_set(const std::vector<std::string>& names, const std::filesystem::path& folder);

}  // namespace recon::io
