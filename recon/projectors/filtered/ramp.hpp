#pragma once

#include <cstdint>
#include <vector>

#include "recon/core/index.hpp"

namespace recon {

/// The filters are listed from the sharpest to the smoothest.
enum class Filter : std::uint8_t { ram_lak, shepp_logan, cosine, hamming, hann };

/// Returns the padded length for rows of this many upright columns.
Index fft_length_for(Index columns);

/// Returns the filter's gain at frequencies 0 to length / 2, for samples one unit apart. It includes the 1 /
/// length that an unscaled pair of transforms needs. If the columns are to be averaged over a voxel, it
/// takes out the mean over one pixel, which is part of that already.
std::vector<float> ramp_spectrum(Filter filter, Index length, bool averages_columns);

/// Between a backward difference before it and a forward difference after it, this filter is that ramp. With
/// the second alone it is the Hilbert filter, and unlike that, it has real gains.
std::vector<float> hilbert_spectrum(Filter filter, Index length, bool averages_columns);

}  // namespace recon
