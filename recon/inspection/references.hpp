#pragma once

#include "recon/inspection/finding.hpp"
#include "recon/inspection/sample.hpp"
#include "recon/projections/mends.hpp"

namespace recon {

/// Lists in `mends` the flats that show a sample or no beam, and the darks that show the beam. It needs
/// another of the same kind to compare each with.
Findings find_bad_references(const Acquisition& scan, Mends& mends, const Context& context);

}  // namespace recon
