#pragma once

// The images that recon wrote are told from a scanner's by what they hold, whatever they are called.

#include <cstdint>
#include <filesystem>
#include <vector>

namespace recon::io {

enum class OwnFile : std::uint8_t {
  none,
  projections,  ///< The images were computed from a volume.
  result,       ///< The file is a volume, a slice, a difference or a preview.
};

OwnFile made_by_recon(const std::filesystem::path& file);

/// Judges a file by which of recon's keys stand in `header`.
OwnFile own_file_by_keys(std::string_view header);

/// Takes the results out of `files`, which are sorted by name. Of a long series of others it opens only two.
void drop_results(std::vector<std::filesystem::path>& files);

}  // namespace recon::io
