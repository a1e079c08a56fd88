#pragma once

#include "recon/pipeline/plan.hpp"
#include "recon/pipeline/schedule.hpp"
#include "recon/volume/chain.hpp"

namespace recon {

/// This is one worker's part in a filtered back-projection. Everything that it points to outlives the run.
struct StreamJob {
  const Scan* scan = nullptr;  ///< It must be corrected.
  const FbpSpec* spec = nullptr;
  const Plan* plan = nullptr;
  Worker worker;
  Index number = 0;  ///< The schedule knows the worker by this.
  std::optional<std::uint8_t> poison;
};

/// Streams each portion through the device into the chain. Reading, computing and writing overlap, also from
/// one portion to the next. The first failure stops all three and is rethrown.
WorkerTotals stream_slabs(const StreamJob& job, Schedule& schedule, VolumeChain& chain,
                          const std::stop_token& stop);

}  // namespace recon
