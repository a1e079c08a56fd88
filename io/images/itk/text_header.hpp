#pragma once

// These check what must hold of a header before a library parses it. Each throws InputError.

#include <filesystem>

namespace recon::io {

void check_nrrd_header(const std::filesystem::path& path);
/// Returns ElementDataFile as it is written.
std::string check_meta_image_header(const std::filesystem::path& path);

}  // namespace recon::io
