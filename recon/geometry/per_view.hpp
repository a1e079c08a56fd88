#pragma once

#include <array>
#include <span>

#include "recon/geometry/geometry.hpp"

namespace recon {

using ViewNumbers = std::array<double, 12>;

/// Returns the source, detector centre, column step, row step.
ViewNumbers numbers_of(const View& view);

/// Each row holds the source, the detector's centre, the column step and the row step. Throws InputError for
/// a view that makes no image.
Geometry geometry_from_vectors(std::span<const ViewNumbers> rows, ImageSize size);

/// Each row is a 3 x 4 matrix of any scale and sign that takes (x, y, z, 1) to (column w, row w, w). A matrix
/// fixes the rays but not where the detector cuts them, so the detector is placed as far behind the axis as
/// the source is before.
Geometry geometry_from_matrices(std::span<const ViewNumbers> rows, ImageSize size);

}  // namespace recon
