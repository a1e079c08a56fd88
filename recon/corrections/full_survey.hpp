#pragma once

// The survey with all that the scan's corrections need.

#include "recon/projections/survey.hpp"

namespace recon {

Survey survey(const Acquisition& scan, const Means& means = {});

/// Brings any survey of the same images in line with the scan's corrections and geometry. The result does not
/// depend on what it was adapted to before, but images are read only for what it has not yet measured.
void adapt_survey(Survey& survey, const Acquisition& scan, const Means& means);

/// The survey's own, and those of the corrections that are on.
Warnings survey_warnings(const Survey& survey, const Acquisition& scan);

struct SurveyBytes {
  Index maps = 0;   ///< that a back end uses
  Index kept = 0;   ///< on the host during a run, with the maps
  Index least = 0;  ///< more than that, while the survey is made
  Index most = 0;   ///< what it can use instead, to be quicker
};

SurveyBytes survey_bytes(const Acquisition& scan, int threads);

}  // namespace recon
