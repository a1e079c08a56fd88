#pragma once

#include <mutex>

#include "recon/pipeline/dealer.hpp"
#include "recon/pipeline/pipeline.hpp"

namespace recon {

/// The books of one FDK run: who has which slices, and what has come back. Workers call it at once.
class Ledger {
 public:
  /// Deals what `options` has not kept of each portion. One kind a worker.
  Ledger(const std::vector<Range>& portions, const std::vector<std::string>& kinds,
         const RunOptions& options);

  [[nodiscard]] Supply supply_for(Index worker);
  void finish(Index worker, WorkTotals totals);

  /// Once all have finished; it also gives the run's warnings. Each time is that of the busiest worker.
  /// Throws ResultError if a slice never came.
  [[nodiscard]] RunResult result(const Acquisition& scan, const Survey& survey) const;

 private:
  const RunOptions* options_;
  std::mutex mutex_;  // for all below, and for the options' observers
  std::vector<Digest> digests_;
  Index slices_to_do_;
  Dealer dealer_;
  std::vector<double> slices_done_;
  std::vector<WorkTotals> totals_;
};

}  // namespace recon
