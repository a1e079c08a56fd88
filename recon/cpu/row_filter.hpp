#pragma once

#include <memory>

#include "recon/cpu/filtered_store.hpp"
#include "recon/projectors/filtered/spec.hpp"

namespace recon::cpu {

/// Turns line integrals into filtered upright rows. Each worker has its own.
class RowFilter {
 public:
  /// Rows are filtered this many at a time, so that whole cache lines of a column are stored at once.
  static constexpr Index kRows = 16;

  explicit RowFilter(const FbpSpec& spec);
  ~RowFilter();
  RowFilter(const RowFilter&) = delete;
  RowFilter& operator=(const RowFilter&) = delete;

  static Index bytes(const FbpSpec& spec);

  /// Filters at most kRows rows of a view into the store.
  void run(Index view, Range rows, const CorrectedRows& image, const float* column_weights,
           const FilteredStore& store);

 private:
  void fill(const UprightView& view, int v, const CorrectedRows& image, const float* column_weights,
            float* row) const;

  /// Returns the filter's spectrum with the mean over the view's voxel shadow in it.
  const std::vector<float>& gains_for(const UprightView& view);
  void save(Index view, Range rows, const FilteredStore& store) const;

  struct Fft;

  const FbpSpec* spec_;
  std::unique_ptr<Fft> fft_;
  std::vector<float> rows_;
  std::array<float, 2> shadow_{};  // The gains are for this shadow.
  std::vector<float> gains_;
};

}  // namespace recon::cpu
