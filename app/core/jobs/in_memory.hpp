#pragma once

// Jobs whose result stays in the caller's memory.

#include "app/core/jobs/batch.hpp"

namespace recon::app {

using Floats = std::shared_ptr<float[]>;  // NOLINT(modernize-avoid-c-arrays)

/// Not cleared. Throws ResourceError if they would not fit in the memory that is free.
Floats allocate_floats(Index count, std::string_view what);

/// What such a result takes of a job's budget. It has no pages yet, so it still counts as free; but a limit
/// is for the working buffers alone.
inline Index reserve_for(Index floats, const Context& context) {
  return context.memory.set_by_user ? 0 : floats * kFloatBytes;
}

struct HeldVolume {
  Report report;
  Floats voxels;
};

/// As run_job(), but for the job's files and its repeats.
HeldVolume run_job_in_memory(const Job& job, JobObserver& observer, const std::stop_token& stop);

}  // namespace recon::app
