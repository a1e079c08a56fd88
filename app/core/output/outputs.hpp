#pragma once

#include "app/core/setup/job.hpp"
#include "io/volumes/pending_volume.hpp"

namespace recon::app {

/// Holds the files that a job writes. They are opened first of all, so that a bad name costs no time.
struct Outputs {
  io::PendingVolume converted;  ///< This is unused unless converts() is true.
  /// This plain NRRD is the output itself, or else the working copy if the job needs one.
  io::PendingFile volume;
  std::optional<io::PendingFile> report;
  std::optional<io::PendingFile> preview;

  explicit Outputs(const Job& job);

  [[nodiscard]] bool converts() const { return !converted.is_plain_nrrd(); }
};

/// Says whether the job makes volumes that are named by their frames' numbers: all frames, or the chosen one.
bool makes_series(const Job& job);

/// Gives the job that makes one frame of a time series. Only the first that is made has the preview, and none
/// the report.
Job job_of_frame(Job series, Index frame);

/// Returns the files of a job's volume that exist on disk now. A time series has those of its frames from
/// `first_frame` on.
std::vector<std::filesystem::path> existing_volume_files(const Job& job, Index first_frame = 0);

/// Returns those of a job's outputs that exist on disk now.
std::vector<std::filesystem::path> existing_outputs(const Job& job);

}  // namespace recon::app
