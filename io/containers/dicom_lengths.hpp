#pragma once

#include <filesystem>

namespace recon::io {

/// GDCM allocates whatever length an element claims, and recurses as deep as sequences go. This walks the
/// elements first, and throws InputError for one that is longer than the file, or past the limits. It stops
/// without complaint where the encoding is big-endian or deflated.
void check_dicom_lengths(const std::filesystem::path& path);

}  // namespace recon::io
