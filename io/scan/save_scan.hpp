#pragma once

#include "io/scan/describe_geometry.hpp"
#include "io/scan/open_scan.hpp"

namespace recon::io {

/// Returns the geometry of every image as it is stored. Throws InputError while any of it is "auto".
DescribedGeometry stored_geometry(const OpenScan& scan);

/// Throws InputError unless the name has an extension that saved_scan_text() knows.
void require_scan_name(const std::filesystem::path& target);

bool is_own_scan_file(const ScanSettings& settings, const std::filesystem::path& target);

/// Throws InputError if `target` is one of the scan's files, other than its own scan file.
void refuse_saving_over_inputs(const OpenScan& scan, const std::filesystem::path& target);

/// Returns the settings as a scan file at `target`. Their own scan file is edited, and so keeps its comments.
std::string saved_settings_text(ScanSettings settings, const std::filesystem::path& target);

/// Returns what a file of this name holds of a scan: for .toml all its settings, for .xml RTK's geometry, and
/// for .geom or .txt ASTRA's vectors. The last two describe every image as it is stored.
std::string saved_scan_text(const OpenScan& scan, const std::filesystem::path& target);

}  // namespace recon::io
