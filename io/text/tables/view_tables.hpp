#pragma once

// These read the tables that hold something for each view. Each gives its rows in the order of the views.

#include <filesystem>
#include <vector>

#include "io/text/tables/row_order.hpp"
#include "recon/geometry/per_view.hpp"

namespace recon::io {

/// `header_word` is as for read_number_table().
std::vector<double> read_angles_deg(const std::filesystem::path& path, ImageFiles images = {},
                                    std::string_view header_word = {});
std::vector<double> read_exposures(const std::filesystem::path& path, ImageFiles images = {});
/// A line has the shifts of the columns and of the rows, and may have an index.
std::vector<std::array<double, 2>> read_shifts_px(const std::filesystem::path& path, ImageFiles images = {});
/// A line has the twelve numbers of vectors or a matrix, and may have an index. Stated lengths become mm.
std::vector<ViewNumbers> read_view_numbers(const std::filesystem::path& path, ImageFiles images = {});

}  // namespace recon::io
