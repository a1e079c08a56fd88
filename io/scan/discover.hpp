#pragma once

#include <filesystem>

#include "io/json.hpp"

namespace recon::io {

/// The [projections] of a folder of bare images, or of its sub-folders. Flats and darks are known by their
/// names, and the longest other series is the projections. Throws InputError if there are no images, or
/// several scans.
Json discover_images(const std::filesystem::path& folder);

}  // namespace recon::io
