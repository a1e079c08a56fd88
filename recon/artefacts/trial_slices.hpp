#pragma once

#include "recon/projections/scan.hpp"

namespace recon {

/// Judges a correction that is on, from a few slices with and without it. One that changes single pixels
/// should make them less rough, and one that changes levels should make the air more even.
Verdict try_on_slices(const Scan& scan, const Correction& correction, const Context& context);

Index trial_slices_bytes(const Scan& scan);

}  // namespace recon
