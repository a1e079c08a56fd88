#pragma once

// These jobs write no file. They leave their result in the caller's memory.

#include "app/core/jobs/batch.hpp"

namespace recon::app {

using Floats = std::shared_ptr<float[]>;  // NOLINT(modernize-avoid-c-arrays)

/// Returns uninitialized floats, on the host or on a GPU. Throws ResourceError if they would not fit in the
/// free memory.
Floats allocate_floats(Index count, std::string_view what, std::optional<int> gpu = {});

/// Returns the bytes to reserve for a result of that many floats. Its pages are not touched yet, so they
/// still count as free. A limit that the user set covers only the working buffers, so then nothing is
/// reserved.
inline Index reserve_for(Index floats, const Context& context) {
  return context.memory.set_by_user ? 0 : floats * kFloatBytes;
}

struct HeldVolume {
  Report report;
  Floats voxels;
};

/// Works like run_job(), but ignores the job's output files and repeats. The voxels lie on `gpu`, if it is
/// given.
HeldVolume run_job_in_memory(const Job& job, std::optional<int> gpu, JobObserver& observer,
                             const std::stop_token& stop);

/// Does the same, but keeps no voxel, so the volume may have any size.
Report run_job_for_hash(const Job& job, JobObserver& observer, const std::stop_token& stop);

}  // namespace recon::app
