#pragma once

#include "recon/pipeline/stream.hpp"

namespace recon {

/// What an earlier run has delivered.
struct KeptSlices {
  std::vector<Digest> digests;  ///< one a slice, and zeros for those that are still to be made; or none
  Statistics statistics;

  [[nodiscard]] Index first_missing() const { return std::ranges::find(digests, Digest{}) - digests.begin(); }
  [[nodiscard]] Index count() const { return std::ssize(digests) - std::ranges::count(digests, Digest{}); }
};

struct Iteration {
  Index done = 0;
  Index count = 0;
  double residual = 0;
  /// Across the axis, as it is now. It may be called only at once.
  std::function<std::vector<float>()> middle_slice;
};

/// Residuals are the length of the projections' misfit over that of the projections.
struct Convergence {
  std::vector<double> residuals;  ///< as each iteration met it
  double residual = 0;            ///< of the result
  std::array<Index, 3> size{};    ///< of the grid on which they worked
};

struct RunOptions {
  int threads = 1;
  std::optional<std::uint8_t> poison;  ///< see Work::poison
  std::stop_token stop;
  const Survey* survey = nullptr;  ///< adapted to the scan, if the caller has one already
  /// Told the share of the work that is done, never less than before, from one thread at a time.
  std::function<void(double)> progress;
  /// Told each warning as soon as it is known, from the caller's thread.
  std::function<void(const std::string&)> warn;
  /// Needed if the plan does not start at the first slice.
  KeptSlices kept;
  DigestObserver written;
  /// For the iterative methods: told of each iteration, and asked to deliver the volume after the current
  /// one.
  std::function<void(const Iteration&)> iterated;
  std::stop_token enough;
};

struct RunResult {
  std::string hash;
  std::vector<Digest> digests;  ///< of FDK's slices
  std::vector<Index> slices_by_worker;
  Statistics statistics;  ///< of the voxels that the mask kept
  bool all_zero = false;  ///< judged from the slices as they were delivered
  std::optional<double> white_level;
  Index dead_pixels = 0;
  Index zero_pixels = 0;
  Index not_finite_pixels = 0;
  Index outlier_pixels = 0;
  std::vector<float> air_levels;  ///< the drift that was removed
  double ring_rms = 0;            ///< of the offsets that were taken from the line integrals
  Index updates = 0;
  StageSeconds seconds;
  std::optional<Convergence> convergence;

  /// Throws ResultError if the volume is empty or not finite.
  void require_plausible() const;
};

/// Records what the survey and the corrections found.
void note_corrections(RunResult& result, const Survey& survey, const Corrections& corrections,
                      std::span<const ViewTally> tallies);

class Ledger;

/// The workers of one FDK run.
struct Crew {
  std::vector<Assignment>
      own;  ///< those in this process, which come first; the run gives the survey and the poison
  std::vector<std::string> kinds;  ///< of every worker's device
  Index portion_depth = 0;
  /// If there are workers elsewhere: stands between them and the ledger until they have all finished.
  std::function<void(const Survey&, Ledger&, const std::stop_token&)> direct_others;
};

/// Surveys the scan, then has the workers stream it into the sink. The first failure stops all and is
/// rethrown.
RunResult reconstruct(const Acquisition& scan, const Crew& crew, VolumeSink& sink, const RunOptions& options);

/// The same with one worker.
RunResult reconstruct(const Acquisition& scan, const FdkSetup& setup, const Plan& plan,
                      const Backend& backend, VolumeSink& sink, const RunOptions& options);

/// A slice, or another small volume.
std::vector<float> reconstruct_in_memory(const Acquisition& scan, const Survey& surveyed,
                                         const FdkSetup& setup, const Backend& backend, Budget budget,
                                         const std::stop_token& stop);

}  // namespace recon
