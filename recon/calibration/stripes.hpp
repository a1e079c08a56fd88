#pragma once

// Rings come from pixels that read too high or too low in every view.

#include "recon/projections/scan.hpp"

namespace recon {

/// With fewer views, the sample itself stands still enough to pass for stripes, so none are kept.
inline constexpr Index kLeastViewsForRings = 8;

/// Returns the width of the widest stripe that is kept, in pixels.
Index stripe_radius(double strength);

/// Replaces each value by its excess over a curve through the row. The curve follows slopes, steps and kinks,
/// and passes by peaks up to `radius` wide. NaN is left out, and gives 0.
void keep_narrow_peaks(std::span<float> row, Index radius);

/// Averages each of several sectors of a flat-fielded scan, and keeps the narrow peaks that most of them
/// share. The result is each pixel's excess over its neighbours in the row, as a line integral.
std::vector<float> measure_stripes(const Scan& scan, double strength, const Context& context);

/// Returns the most memory that measure_stripes() holds besides its result, with bands of `rows` rows.
Index stripe_bytes(const SourceInfo& source, Index rows, int readers);

}  // namespace recon
