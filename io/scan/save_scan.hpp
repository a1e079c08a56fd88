#pragma once

#include "io/scan/describe_geometry.hpp"
#include "io/scan/open_scan.hpp"

namespace recon::io {

/// Of every image, as it is stored. Throws InputError while any of it is "auto".
DescribedGeometry stored_geometry(const OpenScan& scan);

/// Throws InputError unless the name ends as one of those that saved_scan_text() knows.
void require_scan_name(const std::filesystem::path& target);

/// What saving must not replace: all of a scan's files but its scan file.
std::span<const std::filesystem::path> files_to_spare(const OpenScan& scan);

/// What a file of this name holds of a scan: for .toml all its settings, for .xml RTK's geometry, and for
/// .geom or .txt ASTRA's vectors. The last two describe every image as it is stored.
std::string saved_scan_text(const OpenScan& scan, const std::filesystem::path& target);

}  // namespace recon::io
