#pragma once

#include "recon/projections/survey.hpp"

namespace recon {

/// The most that an excerpt may hold.
struct ExcerptLimits {
  Index views = 0;
  ImageSize size;
};

/// A small copy of a scan in memory, as line integrals.
struct Excerpt {
  Acquisition scan;
  Survey survey;
  ImageSize block;  ///< the pixels that each of its own stands for
};

/// Evenly spread views, binned. Of the corrections, only drift and scatter are applied.
Excerpt read_excerpt(Acquisition scan, ExcerptLimits limits, const Means& means);

/// The least that reading and holding it takes, and making a slice of it.
Index excerpt_bytes(const Acquisition& scan, ExcerptLimits limits);

/// One slice across the axis, on the CPU, with a smooth filter. It has `side` x `side` voxels of the pixels'
/// size at the axis, and lies `height_px` rows above the source.
std::vector<float> excerpt_slice(const Excerpt& excerpt, double height_px, Index side, const Means& means);

/// How far the top and the bottom row lie above the source, in rows.
std::array<double, 2> row_heights_px(const Acquisition& scan);

/// How far the detector reaches from the axis on its nearer and its farther side, in columns.
std::array<double, 2> column_reach_px(const Acquisition& scan);

}  // namespace recon
