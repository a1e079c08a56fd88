#pragma once

// The catalogue finds the reader for a scanner's file.

#include "io/scan/settings.hpp"

namespace recon::io {

/// Returns the extensions of the files that describe scans, each once.
std::vector<std::string_view> scanner_extensions();

/// The result is empty if no reader knows the file.
std::string scanner_format_of(const std::filesystem::path& file);

/// Fills in settings that have their file and folder.
void read_scanner_file(std::string_view format, ScanSettings& scan);

/// Returns one file for each scan that a reader knows.
std::vector<std::filesystem::path> scans_among(const std::vector<std::filesystem::path>& files);

/// Names the first that belongs to a scanner whose scans no reader opens, and says so. The result is
/// empty if there is none.
std::string describe_unread_files(const std::vector<std::filesystem::path>& files);

/// Says what a file holds that goes with a scan but is none, as in "holds only angles". The result is empty
/// if that is unknown.
std::string describe_other_file(const std::filesystem::path& file);

}  // namespace recon::io
