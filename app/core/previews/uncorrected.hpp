#pragma once

// These functions give a scan's settings without some of its corrections, to show what those do.

#include "app/core/previews/live_scan.hpp"

namespace recon::app {

/// Holds a correction's name as the user knows it, and the keys that turn it on.
struct NamedCorrection {
  std::string_view name;
  std::vector<std::string> keys;
};

std::vector<NamedCorrection> corrections_in_use(const LiveScan& live);

/// `preview` describes a scan for a Previewer. The result has the same volume, and all that has been
/// measured.
io::Json preview_without(io::Json preview, std::span<const NamedCorrection> left_out);

}  // namespace recon::app
