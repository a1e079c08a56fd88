#pragma once

// A preset is a partial scan file, to be laid over other scans. Its paths are relative to each of those.

#include <set>

#include "io/scan/settings.hpp"
#include "io/text/json.hpp"

namespace recon::io {

Json read_preset(const std::filesystem::path& path);

enum class PresetPart : std::uint8_t { corrections, output, volume, axis, scanner };

/// Those parts of a scan's document, without the names of its files and its tables. The first two parts have
/// their defaults too, so that what is off in this scan is off in the others.
Json preset_from(const Json& document, const std::set<PresetPart>& parts);

}  // namespace recon::io
