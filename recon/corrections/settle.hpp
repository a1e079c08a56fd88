#pragma once

// These have each correction measure what it leaves open, in their order. With corrections.auto, each that is
// not set is tried as well, and stays on if it lessens its flaw enough.

#include "recon/inspection/finding.hpp"
#include "recon/pipeline/method.hpp"

namespace recon {

/// Settles the corrections that move the views, and gives the scan with its views moved. In a time series,
/// none is tried unasked.
Scan settle_geometry(Scan scan, bool is_series, const Context& context);
/// Settles all others. The result has corrections.auto off, and gives the same volume when settled again.
Scan settle_corrections(Scan scan, const Method& method, const VolumeGrid& grid, const Context& context);

/// Gives the scan with the most demanding settings that they may result in.
Scan at_its_most_demanding(Scan scan);
/// Gives the least memory that both need.
Index settling_bytes(Scan scan);

/// Tells the verdicts of settled corrections.
Findings correction_findings(const Corrections& settings);

}  // namespace recon
