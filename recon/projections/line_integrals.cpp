#include "recon/projections/line_integrals.hpp"

namespace recon {

std::vector<float> read_line_integrals(const ProjectionSource& raw, const Survey& survey, Index view,
                                       Range rows, ViewTally* tally) {
  const Range with_halo = rows.widened(kRepairRows).clamped(raw.info().size.rows);
  const std::vector<float> pixels = read_floats(raw, view, with_halo);
  const DetectorResponse detector = survey.host_response();
  const RawRows<float> band{pixels.data(), static_cast<int>(with_halo.begin), survey.factors[view]};
  std::vector<float> values(rows.size() * detector.columns);
  auto out = values.begin();
  for (Index row = rows.begin; row < rows.end; ++row) {
    for (int column = 0; column < detector.columns; ++column) {
      const CorrectedPixel pixel = correct_pixel(detector, band, column, static_cast<int>(row));
      *out++ = pixel.value;
      if (tally != nullptr) tally->count(pixel);
    }
  }
  return values;
}

}  // namespace recon
