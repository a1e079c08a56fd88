#pragma once

// These functions put what the inspection says into the app's words.

#include "recon/inspection/finding.hpp"

namespace recon::app {

/// Gives a sentence such as "Measured “Axis column”: 174.5 → 176.52 ± 0.03."
std::string describe_finding(const Finding& finding);

/// Gives the words for a button that applies "section.key=VALUE".
std::string describe_remedy(std::string_view remedy);

}  // namespace recon::app
