#pragma once

// A study reconstructs several scans into one folder.

#include "app/core/jobs/batch.hpp"

namespace recon::app {

/// Returns the name for a scan's outputs: that of its file, or of its folder if the file's name is generic.
std::string scan_name(const std::filesystem::path& scan);

/// Returns `name`, or if that is taken the scan's own name with the first number that is not.
std::string free_name(const std::filesystem::path& scan, std::string name,
                      const std::function<bool(const std::string&)>& is_taken);

/// Returns the job with its volume, report and preview placed in `folder`.
Job job_within(Job job, const std::filesystem::path& folder, const std::string& name);

struct StudyEntry {
  enum class State : std::uint8_t { waiting, done, skipped, differs, failed, cancelled };

  std::filesystem::path scan;
  std::string name;
  Job job;
  State state = State::waiting;
  std::string message;  ///< This explains a failure.
  std::string size;     ///< This and the members below are copied from the report.
  std::string voxel_mm;
  std::string noise;
  std::string resolution_mm;
  std::string hash;
  double seconds = 0;
  Warnings warnings;

  [[nodiscard]] bool has_volume() const { return state == State::done || state == State::skipped; }
  [[nodiscard]] std::string_view state_word() const;
  /// Takes the figures from the job's report on disk.
  void read_report();
};

struct StudyRequest {
  std::vector<std::filesystem::path> scans;
  std::vector<std::string> overrides;
  Job job;  ///< It has no settings, and its output is the folder.
  bool skip_done = false;
};

/// Reads each scan's settings, and makes the folder. A scan that cannot be read has failed. Throws InputError
/// if two would get the same name, or if an output exists and may be neither replaced nor skipped.
std::vector<StudyEntry> plan_study(const StudyRequest& request);

/// Plans one scan, under a name that no other scan's outputs have. Nor may they be its own from other images
/// or settings.
StudyEntry plan_beside_others(const StudyRequest& request, const std::filesystem::path& scan);

}  // namespace recon::app
