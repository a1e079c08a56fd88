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

RowFilter::RowFilter(const FbpSpec& spec)
    : spec_(&spec), fft_(std::make_unique<Fft>()), rows_(kRows * spec.fft_length()) {
  fft_->spectrum.resize(spec.spectrum.size());
}

RowFilter::~RowFilter() = default;

Index RowFilter::bytes(const FbpSpec& spec) {
  constexpr Index kRowsOfTables = 8;
  return (kRows + kRowsOfTables) * spec.fft_length() * kFloatBytes;
}

void RowFilter::fill(const UprightView& view, int v, const CorrectedRows& image, const float* column_weights,
                     float* row) const {
  const auto columns = static_cast<int>(spec_->upright.size().columns);
  const auto length = static_cast<int>(spec_->fft_length());
  const MeasuredColumns measured = measured_columns(view, v, columns);
  float peak = 0;
  for (int u = measured.first; u <= measured.last; ++u) {
    row[u] = resample(view, image, u, v);
    peak = std::max(peak, row[u]);
  }
  const OpenRow open = open_row(view, row, measured, peak);
  // Most of the padding is zero, and the measured part is a loop that the compiler can vectorise.
  const int turn = (columns + length) / 2;
  const auto reach = [&](const Extension& side) {
    return static_cast<int>(std::min(side.length, static_cast<float>(length)));
  };
  std::fill(row, row + measured.first, 0.0F);
  std::fill(row + measured.last + 1, row + length, 0.0F);
  const auto extend = [&](int first, int last) {
    for (int u = first; u <= last; ++u) {
      const int index = u < 0 ? u + length : u;
      row[index] = filter_input(view, open, row, column_weights, index, v, columns, length);
    }
  };
  extend(std::max(measured.first - reach(open.left), turn - length), measured.first - 1);
  extend(measured.last + 1, std::min(measured.last + reach(open.right), turn - 1));
  const UprightView local = view;
  for (int u = measured.first; u <= measured.last; ++u)
    row[u] = weighted(local, row[u], column_weights[u], u, v);
}

void RowFilter::run(Index view, Range rows, const CorrectedRows& image, const float* column_weights,
                    const FilteredStore& store) {
  const Index length = spec_->fft_length();
  auto& spectrum = fft_->spectrum;
  for (Index v = rows.begin; v < rows.end; ++v) {
    float* row = &rows_[(v - rows.begin) * length];
    fill(spec_->upright.views()[view], static_cast<int>(v), image, column_weights, row);
    fft_->engine.fwd(spectrum.data(), row, length);
    for (std::size_t n = 0; n < spectrum.size(); ++n) spectrum[n] *= spec_->spectrum[n];
    fft_->engine.inv(row, spectrum.data(), length);
  }
  save(view, rows, store);
}

void RowFilter::save(Index view, Range rows, const FilteredStore& store) const {
  const Index length = spec_->fft_length();
  if (store.flat) {
    for (Index n = 0; n < rows.size(); ++n) {
      float* line = store.line(view, rows.begin + n);
      for (Index u = 0; u < store.columns; ++u) line[store.place(u)] = rows_[n * length + u];
    }
    return;
  }
  std::array<Index, kRows> places{};
  for (Index n = 0; n < rows.size(); ++n) places[n] = store.place(rows.begin + n);
  float* line = store.line(view, 0);
  for (Index u = 0; u < store.columns; ++u, line += 2 * store.pairs()) {
    for (Index n = 0; n < rows.size(); ++n) line[places[n]] = rows_[n * length + u];
  }
}

}  // namespace recon::cpu
