#pragma once

#include "recon/projections/scan.hpp"

namespace recon {

/// Returns the least turn of the volume, as VolumeRequest has it, after which the sample's faces are most
/// nearly at right angles to the grid's axes. A sample that is round about an axis is not turned about it.
/// Throws InputError if the scan has no analytic method.
std::array<double, 3> find_sample_turn_deg(const Scan& scan, const Context& context);

Index find_sample_turn_bytes(const Scan& scan);

}  // namespace recon
