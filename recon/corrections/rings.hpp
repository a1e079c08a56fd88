#pragma once

#include "recon/corrections/stripes.hpp"

namespace recon {

/// Adds the stripes to `offsets`, but for those that a thin round part about the axis would cast: it shows on
/// both sides of the axis, and in more than one row.
void add_ring_offsets(const Stripes& stripes, const ScanGeometry& geometry, const Orbit& orbit,
                      std::span<float> offsets, int threads);

}  // namespace recon
