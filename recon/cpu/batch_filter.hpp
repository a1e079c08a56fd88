#pragma once

#include <mutex>

#include "recon/core/threads.hpp"
#include "recon/cpu/buffer.hpp"
#include "recon/cpu/row_filter.hpp"
#include "recon/projectors/filtered/backprojector.hpp"

namespace recon::cpu {

/// Corrects, weights and filters batches of views into the store.
class BatchFilter {
 public:
  /// The job and the threads must outlive it.
  BatchFilter(const BackprojectorJob& work, SimdLevel level, const Threads& threads);

  void run(const Slab& slab, Range views, const Staging& staged, const FilteredStore& store);
  void poison() const;

  [[nodiscard]] const std::vector<ViewTally>& tallies() const { return tallies_; }
  [[nodiscard]] const Checksums& checksums() const { return checksums_; }

 private:
  /// This is one image for each of some views, with the same rows of each.
  struct Images {
    float* values = nullptr;
    Range views;
    Range rows;
    ImageSize size;

    [[nodiscard]] float* row(Index view, Index index) const {
      return values + ((view - views.begin) * rows.size() + index - rows.begin) * size.columns;
    }
    [[nodiscard]] CorrectedRows operator[](Index view) const {
      return {row(view, rows.begin), static_cast<int>(size.columns), static_cast<int>(rows.begin),
              static_cast<int>(size.rows)};
    }
  };

  /// Shares out the rows of some views among the threads.
  void for_each_piece(Range views, Range rows, const std::function<void(Index view, Range rows)>& task) const;
  void correct(const Slab& slab, Range counted_views, const Staging& staged, const Images& corrected);
  void resample(const Images& corrected, const Images& upright) const;
  template <class Value>
  void add_checksum(RowStage stage, Index view, Index row, std::span<Value> values);

  const BackprojectorJob* work_;
  SimdLevel level_;
  const Threads* threads_;
  Buffer<float> corrected_;
  Buffer<float> upright_;
  Buffer<float> lines_;
  std::vector<RowFilter> filters_;
  std::mutex tally_mutex_;
  std::vector<ViewTally> tallies_;
  Checksums checksums_;
};

}  // namespace recon::cpu
