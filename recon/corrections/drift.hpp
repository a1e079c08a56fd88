#pragma once

#include "recon/projections/survey.hpp"

namespace recon {

/// Finds pixels that see air all through the scan, within one band of rows, and reads that band of each view.
Drift measure_drift(const ProjectionSource& source, const Survey& survey, const Means& means);

/// The most that measure_drift() holds with so many readers.
Index drift_bytes(const SourceInfo& source, int readers);

}  // namespace recon
