#pragma once

// This is the one entry of the engine. Batch, app, preview, sweep, repeat, calibration, the MPI ranks and
// both libraries all come through here.

#include "recon/pipeline/method.hpp"
#include "recon/projections/flaws.hpp"

namespace recon {

struct RunResult : VolumeSummary, TaskResult {  // NOLINT(misc-multiple-inheritance): both are plain data.
  PlanSummary plan;
  Corrections corrections;  ///< They come with their figures.
  std::optional<double> white_level;
  Index dead_pixels = 0;

  /// Gives how many pixels had one kind of flaw, in the rows that were read.
  [[nodiscard]] Index count(unsigned int ViewTally::* flaw) const { return count_flaw(tallies, flaw); }
};

/// Plans the work, corrects the scan, and streams the volume into the sink. The first failure stops all
/// workers and is rethrown. In a cluster, only the root gets a result.
RunResult reconstruct(const Scan& scan, const Method& method, const VolumeGrid& grid, VolumeSink& sink,
                      const Context& context);

/// Reconstructs a slice or another small part of a volume into memory. Its voxels may be of another size.
std::vector<float> reconstruct_part(const Scan& scan, const Method& method, const VolumeGrid& volume,
                                    const VolumeGrid& part, const Context& context);

}  // namespace recon
