#pragma once

// A report records a job's files, so that a later job can tell whether it has anything to do.

#include "app/core/output/report.hpp"
#include "app/core/setup/job.hpp"

namespace recon::app {

/// Returns a digest of the running program, since two builds of one version may round differently.
std::string build_digest();

/// Returns a digest that changes with any edit of a file that the scan reads. Throws InputError if a file
/// cannot be watched.
std::string inputs_digest(const io::OpenScan& scan);
/// This one goes by the files' names, sizes and times of modification, so it outlasts a move or a backup. It
/// is empty if they cannot be watched.
std::string lasting_inputs_digest(const io::OpenScan& scan);

/// Call this before the job reads its pixels. The record's `inputs` is empty if they cannot be watched.
Record begin_record(const Job& job, const io::OpenScan& scan);
/// Returns a digest of the volume's files as they are on disk now.
std::string output_digest(const Job& job);

enum class Progress : std::uint8_t {
  not_begun,
  incomplete,  ///< The outputs are from the same inputs and settings, but a file or a repeat is missing.
  done,
};

/// Returns whether outputs with the job's names exist that it would not reproduce. progress_of() refuses
/// those.
bool belongs_to_another_scan(const Job& job);

/// Judges by the job's report on disk. Unless the job may replace them, throws InputError for outputs that
/// come from other inputs or settings, or that have been changed.
Progress progress_of(const Job& job);

}  // namespace recon::app
