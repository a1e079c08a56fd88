#pragma once

#include <span>
#include <vector>

#include "recon/geometry/orientation.hpp"

namespace recon {

/// Convolves each row with a Gaussian, with the edges repeated.
std::vector<float> smoothed_rows(std::span<const float> image, Index columns, double sigma);

/// Smooths the rows, then the columns.
std::vector<float> smoothed(std::span<const float> image, ImageSize size, double sigma);

}  // namespace recon
