#pragma once

#include "recon/projections/scan.hpp"

namespace recon {

/// Counts the signs that the images hold intensities, minus the signs that they hold negatives. Only the
/// difference between two readings of one scan means something.
int signs_of_intensities(const Acquisition& scan, const std::stop_token& stop);

Index polarity_bytes(const Acquisition& scan);

}  // namespace recon
