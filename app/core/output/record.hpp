#pragma once

// What a report records of a job's files, so that a later job can tell whether it has anything to do.

#include "app/core/output/report.hpp"
#include "app/core/setup/job.hpp"

namespace recon::app {

/// Of the running program. Two builds of one version may round differently.
std::string build_digest();

/// Changes with any edit of any file that the scan reads. Throws InputError if one cannot be watched.
std::string inputs_digest(const io::OpenScan& scan);

/// Before the job reads its pixels. It has no inputs if they cannot be watched.
Record begin_record(const Job& job, const io::OpenScan& scan);
/// Of the volume's files as they are on disk now.
std::string output_digest(const Job& job);

enum class Progress : std::uint8_t {
  not_begun,
  incomplete,  ///< the same inputs and settings have given them, but a file or a repeat is lacking
  done,
};

/// Whether outputs of the job's names exist that it would not make again, so that progress_of() refuses.
bool belongs_to_another_scan(const Job& job);

/// Going by the job's report, as it is on disk. Unless the job may replace them, throws InputError for
/// outputs that other inputs or settings have given, or that have been changed.
Progress progress_of(const Job& job);

}  // namespace recon::app
