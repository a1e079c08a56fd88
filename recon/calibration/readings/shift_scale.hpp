#pragma once

#include "recon/projections/scan.hpp"

namespace recon {

/// This holds a number for the columns, and one for the rows.
using ImageShift = std::array<double, 2>;

/// Tries a table of shifts, one for each view, with each pair of factors. Returns the index of the first pair
/// that no other clearly beats. The scan's geometry is without the shifts, and its direction may be wrong.
Index choose_shift_scale(const Scan& scan, std::span<const ImageShift> shifts,
                         std::span<const ImageShift> scales, const Context& context);

Index shift_scale_bytes(const Scan& scan);

}  // namespace recon
