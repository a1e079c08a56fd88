#pragma once

#include <hwy/aligned_allocator.h>

#include "recon/cpu/convolve.hpp"
#include "recon/cpu/filtered_store.hpp"
#include "recon/projectors/filtered/spec.hpp"

namespace recon::cpu {

/// Turns line integrals into filtered lines, at most kRows at a time. Each worker has its own.
class RowFilter {
 public:
  static constexpr Index kRows = FilteredStore::kRowsAtOnce;

  RowFilter(const FbpSpec& spec, SimdLevel level);

  static Index bytes(const FbpSpec& spec);

  void filter_rows(Index view, Range rows, const CorrectedRows& image, const float* column_weights);
  void filter_kappa_lines(Index view, Range lines, const HelixViews& images, const float* column_weights);
  /// Returns one of the lines that were filtered last.
  [[nodiscard]] std::span<const float> line(Index n) const {
    return std::span(rows_).subspan(n * spec_->fft_length(), spec_->upright.size().columns);
  }

  /// This stores those lines as they are.
  void save(Index view, Range rows, const FilteredStore& store) const {
    store.save(view, rows, rows_.data(), spec_->fft_length());
  }
  /// This makes rows of the store from a view's filtered lines.
  void save_mapped(Index view, Range rows, const CorrectedRows& lines, const FilteredStore& store);

 private:
  void fill(const UprightView& view, int v, const CorrectedRows& image, const float* column_weights,
            float* row) const;
  /// Filters the rows, and leaves the first `columns` of each.
  void convolve(const UprightView& view, Index rows, Index columns);

  const FbpSpec* spec_;
  Convolve convolve_;
  hwy::AlignedVector<float> scratch_;
  std::vector<float> rows_;
  std::array<float, 2> shadow_{};  // The gains are for this shadow.
  std::vector<float> gains_;
};

}  // namespace recon::cpu
