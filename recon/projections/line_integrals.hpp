#pragma once

// The correction of raw rows on the host, for whatever needs line integrals outside a back end.

#include "recon/projections/survey.hpp"

namespace recon {

/// Whole rows of one view. What is repaired is added to `tally`.
std::vector<float> read_line_integrals(const ProjectionSource& raw, const Survey& survey, Index view,
                                       Range rows, ViewTally* tally = nullptr);

/// The same for many views, on one thread, with one buffer.
class LineIntegralReader {
 public:
  LineIntegralReader(const ProjectionSource& raw, const Survey& survey) : raw_(&raw), survey_(&survey) {}

  void read(Index view, Range rows, std::vector<float>& values, ViewTally* tally);

 private:
  const ProjectionSource* raw_;
  const Survey* survey_;
  std::vector<std::byte> bytes_;
};

}  // namespace recon
