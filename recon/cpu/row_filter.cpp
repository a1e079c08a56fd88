#include "recon/cpu/row_filter.hpp"

#include <complex>
#include <unsupported/Eigen/FFT>

namespace recon::cpu {

struct RowFilter::Fft {
  Eigen::FFT<float> engine{
      {},
      static_cast<Eigen::FFT<float>::Flag>(Eigen::FFT<float>::Unscaled | Eigen::FFT<float>::HalfSpectrum)};
  std::vector<std::complex<float>> spectrum;
};

RowFilter::RowFilter(const FdkSetup& setup)
    : setup_(&setup), fft_(std::make_unique<Fft>()), rows_(kRows * setup.fft_length()) {
  fft_->spectrum.resize(setup.spectrum.size());
}

RowFilter::~RowFilter() = default;

Index RowFilter::bytes(const FdkSetup& setup) {
  constexpr Index kRowsOfTables = 8;
  return (kRows + kRowsOfTables) * setup.fft_length() * kFloatBytes;
}

void RowFilter::fill(const UprightView& view, int v, const CorrectedRows& image, const float* column_weights,
                     float* row) const {
  const auto columns = static_cast<int>(setup_->upright.size().columns);
  const auto length = static_cast<int>(setup_->fft_length());
  const MeasuredColumns measured = measured_columns(view, v, columns);
  float peak = 0;
  for (int u = measured.first; u <= measured.last; ++u) {
    row[u] = resample(view, image, u, v);
    peak = std::max(peak, row[u]);
  }
  const OpenRow open = open_row(view, row, measured, peak);
  for (int index = 0; index < length; ++index) {
    row[index] = filter_input(view, open, row, column_weights, index, v, columns, length);
  }
}

void RowFilter::run(Index view, Range rows, const CorrectedRows& image, const float* column_weights,
                    const FilteredStore& store) {
  const Index length = setup_->fft_length();
  auto& spectrum = fft_->spectrum;
  for (Index v = rows.begin; v < rows.end; ++v) {
    float* row = &rows_[(v - rows.begin) * length];
    fill(setup_->upright.views()[view], static_cast<int>(v), image, column_weights, row);
    fft_->engine.fwd(spectrum.data(), row, length);
    for (std::size_t n = 0; n < spectrum.size(); ++n) spectrum[n] *= setup_->spectrum[n];
    fft_->engine.inv(row, spectrum.data(), length);
  }
  const FilteredStore local = store;  // a copy, which the stores below cannot be suspected of changing
  for (Index u = 0; u < local.columns; ++u) {
    for (Index v = rows.begin; v < rows.end; ++v) local.at(view, u, v) = rows_[(v - rows.begin) * length + u];
  }
}

}  // namespace recon::cpu
