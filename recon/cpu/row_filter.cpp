#include "recon/cpu/row_filter.hpp"

#include <complex>
#include <unsupported/Eigen/FFT>

namespace recon::cpu {
namespace {

/// Does what average_rows() does for an aligned view, but a row at a time, which the compiler can vectorise.
void average_aligned_rows(const UprightView& view, int v, const CorrectedRows& image,
                          MeasuredColumns measured, float* row) {
  const Strip strip = aligned_strip(view, v);
  const auto shift = static_cast<int>(view.to_pixel[2]);
  std::fill(row + measured.first, row + measured.last + 1, 0.0F);
  for (int real = strip.first(); real <= strip.last(); ++real) {
    const float weight = strip.weight(real);
    const float* line = image.line(real);
    for (int u = measured.first; u <= measured.last; ++u) row[u] += weight * line[u + shift];
  }
}

/// Fills the measured part of an upright row, and returns its largest value.
float read_upright_row(const UprightView& view, int v, const CorrectedRows& image, MeasuredColumns measured,
                       float* row) {
  float peak = 0;
  if (view.strips == 0) {
    for (int u = measured.first; u <= measured.last; ++u) {
      row[u] = resample(view, image, u, v);
      peak = std::max(peak, row[u]);
    }
    return peak;
  }
  if (view.aligned) {
    average_aligned_rows(view, v, image, measured, row);
  } else {
    for (int u = measured.first; u <= measured.last; ++u) row[u] = average_rows(view, image, u, v);
  }
  for (int u = measured.first; u <= measured.last; ++u) peak = std::max(peak, row[u]);
  return peak;
}

}  // namespace

struct RowFilter::Fft {
  Eigen::FFT<float> engine{
      {},
      static_cast<Eigen::FFT<float>::Flag>(Eigen::FFT<float>::Unscaled | Eigen::FFT<float>::HalfSpectrum)};
  std::vector<std::complex<float>> spectrum;
};

RowFilter::RowFilter(const FbpSpec& spec)
    : spec_(&spec), fft_(std::make_unique<Fft>()), rows_(kRows * spec.fft_length()), gains_(spec.spectrum) {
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
  const OpenRow open = open_row(view, row, measured, read_upright_row(view, v, image, measured, row));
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

const std::vector<float>& RowFilter::gains_for(const UprightView& view) {
  if (view.voxel_shadow != shadow_) {
    shadow_ = view.voxel_shadow;
    const auto length = static_cast<int>(spec_->fft_length());
    for (int n = 0; n <= length / 2; ++n) gains_[n] = spec_->spectrum[n] * shadow_gain(shadow_, n, length);
  }
  return gains_;
}

void RowFilter::run(Index view, Range rows, const CorrectedRows& image, const float* column_weights,
                    const FilteredStore& store) {
  const Index length = spec_->fft_length();
  auto& spectrum = fft_->spectrum;
  const std::vector<float>& gains = gains_for(spec_->upright.views()[view]);
  for (Index v = rows.begin; v < rows.end; ++v) {
    float* row = &rows_[(v - rows.begin) * length];
    fill(spec_->upright.views()[view], static_cast<int>(v), image, column_weights, row);
    fft_->engine.fwd(spectrum.data(), row, length);
    for (std::size_t n = 0; n < spectrum.size(); ++n) spectrum[n] *= gains[n];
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
