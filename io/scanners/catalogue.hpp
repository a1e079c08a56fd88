#pragma once

// Which scanner's file a file is.

#include "io/scan/settings.hpp"

namespace recon::io {

/// Empty if no reader knows the file.
std::string scanner_format_of(const std::filesystem::path& file);

/// Fills in settings that have their file and folder.
void read_scanner_file(std::string_view format, ScanSettings& scan);

/// One file for each scan that a reader knows.
std::vector<std::filesystem::path> scans_among(const std::vector<std::filesystem::path>& files);

/// Names the first that belongs to a scanner whose scans no reader opens, and says so. Empty if there is
/// none.
std::string describe_unread_files(const std::vector<std::filesystem::path>& files);

/// What a file holds that goes with a scan but is none, as in "holds only angles". Empty if it is unknown.
std::string describe_other_file(const std::filesystem::path& file);

}  // namespace recon::io
