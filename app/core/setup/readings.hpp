#pragma once

// Some things in scanners' files can be read in more than one way. The projections show which is meant.

#include "io/scan/open_scan.hpp"
#include "recon/inspection/finding.hpp"
#include "recon/projections/measurement_cache.hpp"

namespace recon::app {

/// Chooses each reading that is "auto", and sets it in the scan.
Findings choose_readings(io::OpenScan& scan, MeasurementCache& cache, const Context& context);

/// Returns the least memory that choose_readings() needs, or 0 if nothing is to be chosen.
Index readings_bytes(const io::OpenScan& scan);

}  // namespace recon::app
