#pragma once

#include <optional>
#include <string_view>

namespace recon::io {

// Each returns the size of a unit by any of its usual names, and nothing for any other word.
std::optional<double> length_unit_mm(std::string_view name);
std::optional<double> angle_unit_deg(std::string_view name);

}  // namespace recon::io
