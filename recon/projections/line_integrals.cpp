#include "recon/projections/line_integrals.hpp"

namespace recon {

void LineIntegralReader::read(Index view, Range rows, std::vector<float>& values, ViewTally* tally) {
  const SourceInfo& info = raw_->info();
  const Range with_halo = rows.widened(kRepairRows).clamped(info.size.rows);
  bytes_.resize(with_halo.size() * info.row_bytes());
  raw_->read(view, with_halo, bytes_);
  const DetectorResponse detector = survey_->host_response();
  values.resize(rows.size() * detector.columns);
  ViewTally found;
  with_pixel_type(info.type, [&]<class Pixel>(Pixel) {
    const RawRows<Pixel> band{bytes_as<Pixel>(bytes_).data(), static_cast<int>(with_halo.begin),
                              survey_->factors[view]};
    auto out = values.begin();
    for (Index row = rows.begin; row < rows.end; ++row) {
      for (int column = 0; column < detector.columns; ++column) {
        const CorrectedPixel pixel = correct_pixel(detector, band, column, static_cast<int>(row));
        *out++ = pixel.value;
        found.count(pixel);
      }
    }
  });
  if (tally != nullptr) *tally = *tally + found;
}

std::vector<float> read_line_integrals(const ProjectionSource& raw, const Survey& survey, Index view,
                                       Range rows, ViewTally* tally) {
  std::vector<float> values;
  LineIntegralReader(raw, survey).read(view, rows, values, tally);
  return values;
}

}  // namespace recon
