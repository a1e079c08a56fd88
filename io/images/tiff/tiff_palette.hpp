#pragma once

// A TIFF page's photometric interpretation and its palette say what its samples mean.

#include <span>

#include "io/images/tiff/tiff_handle.hpp"

namespace recon::io {

/// Returns the greatest sample if the current page is shown as a negative, by min-is-white or by a palette of
/// falling greys, and otherwise 0. Only unsigned whole numbers have a greatest value.
double black_of_negative(const TiffHandle& tiff);

/// A palette of greys in no order makes the samples mere indices, which this replaces by their greys. Any
/// other palette only says how to show the samples, and leaves them as they are.
void look_up_shuffled_greys(const TiffHandle& tiff, std::span<std::byte> samples);

}  // namespace recon::io
