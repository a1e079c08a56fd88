#pragma once

// Names on disk are bytes. They need not be UTF-8, and there is a limit to their length.

#include <string>

namespace recon::app {

inline constexpr std::size_t kLongestFileName = 255;

/// Returns the start of a name, in at most this many bytes. No character is cut in two.
std::string shortened(std::string name, std::size_t bytes);

}  // namespace recon::app
