#pragma once

// The table of a study, as a file for spreadsheets.

#include "app/core/jobs/study.hpp"

namespace recon::app {

inline std::filesystem::path summary_in(const std::filesystem::path& folder) {
  return folder / "summary.csv";
}

/// Throws InputError if the file exists, and is no summary of recon's.
void refuse_foreign_summary(const std::filesystem::path& file);

/// A line for each scan, after those of an earlier summary's other volumes. Any other file of that name is
/// replaced only with `replace`.
void save_summary(const std::filesystem::path& folder, std::span<const StudyEntry> entries, bool replace);

}  // namespace recon::app
