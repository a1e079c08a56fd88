#pragma once

#include "recon/iterative/problem.hpp"
#include "recon/pipeline/pipeline.hpp"
#include "recon/projectors/processor.hpp"

namespace recon {

struct IterativePlan {
  Problem problem;
  ProcessorShape shape;
  Index reading_bytes = 0;        ///< for the threads that read images
  std::optional<Survey> survey;   ///< the detector's, if pixels have been looked at
  std::optional<FdkSetup> start;  ///< on the problem's grid
  Plan start_plan;
  MemoryUse memory;
  std::optional<double> overhang;  ///< see SampleExtent

  /// As a report gives it.
  [[nodiscard]] Plan summary() const;
};

/// Throws an error that names the least memory that works, if there is too little. With `look`, a few views
/// are read to find how far the sample reaches; without, it is taken to lie within the volume.
IterativePlan plan_iterations(const Acquisition& scan, const IterativeSetup& setup, const Backend& backend,
                              const Budget& budget, bool look, const std::stop_token& stop = {});

/// The volume reaches the sink only at the end.
RunResult iterate(const Acquisition& scan, const IterativeSetup& setup, const IterativePlan& plan,
                  const Backend& backend, VolumeSink& sink, const RunOptions& options);

}  // namespace recon
