#pragma once

// One worker's part of an FDK run.

#include "recon/pipeline/backend.hpp"
#include "recon/volume/hashing_sink.hpp"

namespace recon {

/// From whom a worker gets its slices, and whom it tells of them. Its threads call these at once.
struct Supply {
  /// Asked for when the last portion is nearly computed. None if the work is all dealt.
  std::function<std::optional<Range>(const std::stop_token&)> next;
  /// Told how many slices' worth of work this worker has done.
  std::function<void(double)> advanced;
  DigestObserver written;
};

struct WorkTotals {
  Statistics statistics;           ///< of the voxels that the mask kept
  std::vector<ViewTally> tallies;  ///< one a view; none if the worker was dealt nothing
  bool all_zero = true;            ///< judged from the slices as they were delivered
  Index slices = 0;
  Index updates = 0;
  StageSeconds seconds;
};

struct Assignment {
  const Acquisition* scan = nullptr;
  const FdkSetup* setup = nullptr;
  const Survey* survey = nullptr;
  const Plan* plan = nullptr;
  const Backend* backend = nullptr;
  int threads = 1;
  std::optional<std::uint8_t> poison;  ///< see Work::poison
};

/// Streams each portion through the back end into the sink, with reading, computing and writing overlapped,
/// from one portion to the next too. The first failure stops all three and is rethrown.
WorkTotals stream_slabs(const Assignment& assignment, const Supply& supply, VolumeSink& sink,
                        const std::stop_token& stop);

}  // namespace recon
