#include "recon/cpu/row_filter.hpp"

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

Index longest_row(const FbpSpec& spec) { return std::max(spec.fft_length(), spec.stored.size().columns); }

}  // namespace

RowFilter::RowFilter(const FbpSpec& spec, SimdLevel level)
    : spec_(&spec),
      convolve_(convolve_kernel(level)),
      scratch_(kMostLanes * spec.fft_length()),
      rows_(kRows * longest_row(spec)),
      gains_(spec.spectrum) {}

Index RowFilter::bytes(const FbpSpec& spec) {
  return (kRows * longest_row(spec) + (kMostLanes + 1) * spec.fft_length()) * kFloatBytes;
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

void RowFilter::convolve(const UprightView& view, Index rows, Index columns) {
  if (view.voxel_shadow != shadow_) {
    shadow_ = view.voxel_shadow;
    const auto length = static_cast<int>(spec_->fft_length());
    for (int n = 0; n <= length / 2; ++n) gains_[n] = spec_->spectrum[n] * shadow_gain(shadow_, n, length);
  }
  convolve_(spec_->fft.tables(), gains_.data(), rows_.data(), rows, columns, scratch_.data());
}

void RowFilter::filter_rows(Index view, Range rows, const CorrectedRows& image, const float* column_weights) {
  const UprightView& upright = spec_->upright.views()[view];
  for (Index n = 0; n < rows.size(); ++n)
    fill(upright, static_cast<int>(rows.begin + n), image, column_weights, &rows_[n * spec_->fft_length()]);
  convolve(upright, rows.size(), spec_->upright.size().columns);
}

void RowFilter::filter_kappa_lines(Index view, Range lines, const HelixViews& images,
                                   const float* column_weights) {
  const UprightView upright = spec_->upright.views()[view];
  const int columns = images.own.columns;
  const auto length = static_cast<int>(spec_->fft_length());
  for (Index n = 0; n < lines.size(); ++n) {
    float* row = &rows_[n * length];
    const KappaLine line = spec_->helix->lines[lines.begin + n];
    const MeasuredColumns measured = measured_on_line(upright, line, columns);
    float peak = 0;
    for (int u = measured.first; u <= measured.last; ++u) {
      row[u] = line_sample(images.own, line, u);
      peak = std::max(peak, row[u]);
    }
    const OpenRow open = open_row(upright, row, measured, peak);
    for (int index = 0; index < length; ++index)
      row[index] = kappa_input(upright, open, images, line, index, length);
  }
  convolve(upright, lines.size(), columns + 1);
  for (Index n = 0; n < lines.size(); ++n) {
    float* row = &rows_[n * length];
    for (int u = 0; u < columns; ++u) row[u] = kappa_output(row, column_weights, u);
  }
}

void RowFilter::save_mapped(Index view, Range rows, const CorrectedRows& lines, const FilteredStore& store) {
  const LineMap map = spec_->line_map(spec_->helix ? spec_->helix->pixels.data() : nullptr);
  const Warp warp = map.warps ? spec_->stored.warps()[view] : Warp{};
  for (Index n = 0; n < rows.size(); ++n) {
    for (int u = 0; u < store.columns; ++u)
      rows_[n * store.columns + u] = stored_value(map, warp, lines, u, static_cast<int>(rows.begin + n));
  }
  store.save(view, rows, rows_.data(), store.columns);
}

}  // namespace recon::cpu
