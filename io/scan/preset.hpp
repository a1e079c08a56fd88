#pragma once

// A preset is a partial scan file, to be laid over other scans. Its paths are relative to each of those.

#include <set>

#include "io/scan/settings.hpp"
#include "io/text/json.hpp"

namespace recon::io {

Json read_preset(const std::filesystem::path& path);

enum class PresetPart : std::uint8_t { corrections, output, volume, axis, scanner };

/// Returns these parts of a scan's document, without its file names and tables. The corrections and the
/// output include their defaults, so that what is off in this scan is off in the others.
Json preset_from(const Json& document, const std::set<PresetPart>& parts);

}  // namespace recon::io
