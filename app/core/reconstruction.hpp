#pragma once

#include "app/core/team/team.hpp"
#include "io/scan/open_scan.hpp"
#include "recon/iterative/iterate.hpp"

namespace recon::app {

class Followers;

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
  [[nodiscard]] Plan estimate(const Acquisition& scan, const Team& team) const;
  /// Needed before run(). Returns the first worker's plan, with the memory of all in this process.
  /// `host_reserved` is what the caller's own buffers take. Only FDK can be shared, or begin after the first
  /// slice.
  Plan plan(const Acquisition& scan, const Team& team, const std::stop_token& stop, Index host_reserved = 0,
            Index first_slice = 0);
  /// `followers` are needed for a team with other ranks.
  RunResult run(const Acquisition& scan, const Team& team, VolumeSink& sink, const RunOptions& options,
                Followers* followers = nullptr) const;

 private:
  [[nodiscard]] std::vector<Plan> plan_workers(const Acquisition& scan, const Team& team, Index host_reserved,
                                               Index first_slice) const;

  std::unique_ptr<FdkSetup> fdk_;
  std::vector<Plan> fdk_plans_;
  /// If the images are one compressed stream, of which each worker needs its own reader.
  std::optional<io::ScanSettings> stream_settings_;
  std::unique_ptr<IterativeSetup> iterative_;
  std::unique_ptr<IterativePlan> iterative_plan_;
};

/// Only the defaults of [volume], or a warning if there would be no reconstruction.
void fill_in_volume(io::OpenScan& scan);

/// Throws InputError if several workers are given a method that they cannot share.
void require_shareable(Method method, const Team& team);

}  // namespace recon::app
