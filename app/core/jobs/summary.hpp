#pragma once

// A study's summary is a table in a CSV file, for spreadsheets.

#include "app/core/jobs/study.hpp"

namespace recon::app {

inline std::filesystem::path summary_in(const std::filesystem::path& folder) {
  return folder / "summary.csv";
}

/// Throws InputError if the file exists and is not a summary that recon wrote.
void refuse_foreign_summary(const std::filesystem::path& file);

/// Writes a row for each scan, after the rows that an earlier summary has for other volumes. A file of that
/// name that is not a summary is replaced only if `replace` is set.
void save_summary(const std::filesystem::path& folder, std::span<const StudyEntry> entries, bool replace);

}  // namespace recon::app
