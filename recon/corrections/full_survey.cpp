#include "recon/corrections/full_survey.hpp"

#include "recon/corrections/drift.hpp"
#include "recon/corrections/phase_source.hpp"
#include "recon/corrections/rings.hpp"

namespace recon {
namespace {

/// Leaves only the marks of the bad pixels in the offsets.
void clear_corrections(Survey& survey, const Acquisition& scan) {
  reset_factors(survey, scan);
  if (!scan.bad_pixels) survey.maps.offset = {};
  for (float& offset : survey.maps.offset) offset = std::isnan(offset) ? offset : 0;
  survey.response.outlier_excess = survey.response.scatter = 0;
  survey.response.hardening_terms = 0;
}

}  // namespace

Survey survey(const Acquisition& scan, const Means& means) {
  Survey result = survey_detector(scan, means.stop);
  adapt_survey(result, scan, means);
  return result;
}

void adapt_survey(Survey& survey, const Acquisition& scan, const Means& means) {
  const Corrections& wanted = scan.corrections;
  clear_corrections(survey, scan);
  if (wanted.drift && !survey.drift) survey.drift = measure_drift(*scan.projections, survey, means);
  if (wanted.rings > 0 && survey.stripes.strength != wanted.rings)
    survey.stripes = measure_stripes(*scan.projections, survey, wanted.rings, means);

  if (wanted.drift && survey.drift) {
    for (std::size_t view = 0; view < survey.drift->levels.size(); ++view)
      survey.factors[view].inverse_exposure /= survey.drift->levels[view];
  }
  if (wanted.rings > 0) {
    survey.maps.offset.resize(survey.stripes.excess.size());
    add_ring_offsets(survey.stripes, scan.geometry, scan.orbit, survey.maps.offset, means.threads);
  }
  DetectorResponse& response = survey.response;
  response.outlier_excess = static_cast<float>(wanted.outliers);
  response.scatter = static_cast<float>(wanted.scatter);
  if (!wanted.hardens()) return;
  if (wanted.beam_hardening.size() > response.hardening.size())
    throw InputError("corrections.beam_hardening may have at most {} terms", response.hardening.size());
  for (const double term : wanted.beam_hardening)
    response.hardening[response.hardening_terms++] = static_cast<float>(term);
}

Warnings survey_warnings(const Survey& survey, const Acquisition& scan) {
  Warnings warnings = survey.warnings;
  if (scan.corrections.rings > 0 && scan.geometry.view_count() < kLeastViewsForRings)
    warnings.push_back(
        fmt::format("corrections.rings was left out, since it needs {} views", kLeastViewsForRings));
  constexpr double kLeastLengthPx = 0.3;
  if (scan.corrections.paganin > 0 && paganin_lengths_px(scan)[0] < kLeastLengthPx) {
    warnings.push_back(
        fmt::format("corrections.paganin smooths over only {:.2g} pixels, and so does next to nothing: at "
                    "these distances and "
                    "this pixel size, phase fringes are not resolved",
                    paganin_lengths_px(scan)[0]));
  }
  if (scan.corrections.drift && survey.drift)
    std::ranges::copy(survey.drift->warnings, back_inserter(warnings));
  return warnings;
}

SurveyBytes survey_bytes(const Acquisition& scan, int threads) {
  const SourceInfo& info = scan.projections->info();
  const Index image = info.size.pixels() * kFloatBytes;
  const bool rings = scan.corrections.rings > 0;
  const Index maps =
      (scan.flats || scan.darks ? 2 : 0) + (scan.late_flats ? 1 : 0) + (rings || scan.bad_pixels ? 1 : 0);
  SurveyBytes bytes{.maps = maps * image, .kept = (maps + (rings ? 1 : 0)) * image};
  // An image as it is read and as floats.
  if (scan.values == Values::intensity || scan.bad_pixels) bytes.least = 2 * image + info.scratch_bytes;
  const auto include = [&](Index least, Index most) {
    bytes.least = std::max(bytes.least, least);
    bytes.most = std::max(bytes.most, std::min(most, Means{}.bytes));
  };
  if (scan.corrections.drift) include(drift_bytes(info, 1), drift_bytes(info, threads));
  if (rings) include(stripe_bytes(info, 1, 1), stripe_bytes(info, info.size.rows, threads));
  bytes.most = std::max(bytes.most, bytes.least);
  return bytes;
}

}  // namespace recon
