#pragma once

#include "io/scan/open_scan.hpp"
#include "recon/iterative/iterate.hpp"

namespace recon::app {

/// A scan's reconstruction, by whichever method it is set to.
class Reconstruction {
 public:
  /// Fills in the defaults of the scan's [volume] and [reconstruction], and adds to its warnings. Throws
  /// InputError if it cannot be reconstructed as it is set.
  explicit Reconstruction(io::OpenScan& scan);

  [[nodiscard]] const VolumeGrid& grid() const { return fdk_ ? fdk_->grid : iterative_->grid; }
  [[nodiscard]] std::string kind() const { return fdk_ ? fdk_->weights.kind() : iterative_->kind; }
  /// Null for an iterative method.
  [[nodiscard]] const FdkSetup* fdk() const { return fdk_.get(); }

  /// Reads no pixels, and so takes the sample of an iterative method to lie within the volume.
  [[nodiscard]] Plan estimate(const Acquisition& scan, const Backend& backend, const Budget& budget) const;
  /// Needed before run(). Only FDK can begin after the first slice.
  Plan plan(const Acquisition& scan, const Backend& backend, const Budget& budget,
            const std::stop_token& stop, Index first_slice = 0);
  RunResult run(const Acquisition& scan, const Backend& backend, VolumeSink& sink,
                const RunOptions& options) const;

 private:
  std::unique_ptr<FdkSetup> fdk_;
  Plan fdk_plan_;
  std::unique_ptr<IterativeSetup> iterative_;
  std::unique_ptr<IterativePlan> iterative_plan_;
};

}  // namespace recon::app
