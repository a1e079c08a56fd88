#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace recon::io {

using Json = nlohmann::ordered_json;

/// Parses JSON from outside, and returns a discarded value if it is none. Throws InputError if it is past the
/// limits of io/system/limits.hpp.
Json parse_untrusted(std::string_view text, const std::filesystem::path& origin);

/// Writes one line of ASCII. Bytes of a file name that are no UTF-8 become U+FFFD.
std::string compact_text(const Json& json);
/// Writes indented text, with lists of numbers on one line, and a final line end.
std::string readable_text(const Json& json);

}  // namespace recon::io
