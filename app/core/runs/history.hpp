#pragma once

// The work folder has a folder for each scan, and there run-NNNN.nrrd and run-NNNN.json for each run. The
// second is the run's report, with the settings as they were given added.

#include <vector>

#include "app/core/measuring/volume_notes.hpp"
#include "app/core/runs/verdict.hpp"

namespace recon::app {

struct RunRecord {
  int number = 0;
  Provenance provenance;
  std::string device;            ///< This is the name that --device takes.
  std::string given;             ///< These are the settings as JSON, without defaults.
  std::int64_t finished_at = 0;  ///< This is in seconds since 1970.
  double seconds = 0;
  std::string check;     ///< If the run was a check, this says what it compared.
  std::string unsteady;  ///< This describes how a check's own runs differed, and is empty if they did not.
  Warnings warnings;
  std::string inputs;  ///< This is a digest of the files that the run read, or empty if that is not known.
  std::filesystem::path place;  ///< The volume is here, or was.
  VolumeNotes notes;

  /// Returns the user's name for it, or else one such as "Run 3".
  [[nodiscard]] std::string title() const {
    return notes.name.empty() ? fmt::format("Run {}", number) : notes.name;
  }
  /// Deletes its volume, its report and its notes.
  void erase() const;

  /// Returns a phrase for each way in which a run with these settings and inputs would differ from this one.
  [[nodiscard]] std::vector<std::string> changes_until(const io::Json& settings,
                                                       const std::string& inputs_now) const;
};

/// Returns the reports' paths, oldest first.
std::vector<std::filesystem::path> run_reports_in(const std::filesystem::path& folder);

class RunHistory {
 public:
  /// `scan_folder` identifies the scan.
  RunHistory(const std::filesystem::path& work_folder, const std::filesystem::path& scan_folder);

  /// Returns the runs, oldest first. Reports that cannot be read are left out.
  [[nodiscard]] std::vector<RunRecord> runs() const;

  /// Makes the folder, and returns a number that no run has.
  [[nodiscard]] int next_number() const;
  [[nodiscard]] std::filesystem::path volume_path(int number) const;
  [[nodiscard]] std::filesystem::path report_path(int number) const;
  /// Adds the given settings to a finished run's report.
  void complete(int number, const io::Json& given) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace recon::app
