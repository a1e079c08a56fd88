#pragma once

// The text files that hold something for each view.

#include <filesystem>
#include <vector>

#include "recon/geometry/per_view.hpp"

namespace recon::io {

/// `header_word` is as for read_number_table().
std::vector<double> read_angles_deg(const std::filesystem::path& path, std::string_view header_word = {});
std::vector<double> read_exposures(const std::filesystem::path& path);
/// Columns and rows, and an optional index.
std::vector<std::array<double, 2>> read_shifts_px(const std::filesystem::path& path);
/// Vectors or matrices: twelve numbers a line, after an optional index.
std::vector<ViewNumbers> read_view_numbers(const std::filesystem::path& path);

}  // namespace recon::io
