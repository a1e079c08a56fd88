#pragma once

// An X-ray tube's output drifts. These functions find a part of the detector that sees only air, and follow
// it through the scan. They need a scan that has its flat field.

#include "recon/projections/scan.hpp"

namespace recon {

/// This holds the mean transmission of each block of columns in some rows of one view.
using Blocks = std::vector<float>;

/// Returns the band nearest to the middle that has this share of the most air in any. That is judged mainly
/// by the sampled view that has the least.
Range band_with_air(const Scan& scan, double share, const Context& context);
/// Returns the band of the same height in the middle of the detector.
Range middle_band(Index rows);

/// Gives the blocks of these bands in every view, one band after another.
std::vector<Blocks> read_bands(const Scan& scan, std::span<const Range> bands, const Context& context);

struct AirLevels {
  std::vector<float> levels;  ///< These are shares of the open beam. There are none if no air is steady.
  Index hidden = 0;           ///< This many views show no clear air, and have their neighbours' level.
  float noise = 0;            ///< This is the standard deviation of each level, as a share of it.
};

/// Drift dims all blocks alike, but the passing sample dims only some.
AirLevels follow_air(const std::vector<Blocks>& views);

/// Returns the memory that reading so many bands takes on so many threads.
Index band_reading_bytes(const SourceInfo& images, Index bands, int threads);

}  // namespace recon
