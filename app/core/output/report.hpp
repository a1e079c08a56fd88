#pragma once

#include "app/core/setup/resolve.hpp"
#include "app/core/setup/workers.hpp"

#include "io/volumes/storage.hpp"

#include "recon/volume/difference.hpp"

namespace recon::app {

std::string_view version();

/// A later run that did not give the first one's bits.
struct Mismatch {
  int run = 0;  ///< from 1
  std::string hash;
  bool all_zero = false;
  Difference difference;
};

/// The scan's folder; then digests of the input files' names, sizes and times, of the settings as they were
/// given, and of the volume's files.
struct Record {
  std::string folder;
  std::string inputs;
  std::string settings;
  std::string output;
};

/// What a job did. Plan, result and stage times are the first run's.
struct Report {
  io::OpenScan scan;  ///< with the defaults and the measured values filled in
  std::optional<GeometryFindings> geometry;
  std::string kind;
  VolumeGrid grid;
  ValueScale scale;
  std::string device;
  std::string device_kind;
  int threads = 1;
  std::vector<WorkerInfo> workers;
  PlanSummary plan;
  RunResult result;
  io::Storage storage;
  Record record;
  double measure_seconds = 0;
  double verify_seconds = 0;
  double export_seconds = 0;
  double total_seconds = 0;
  Index resumed_slices = 0;
  int runs = 0;
  std::vector<Mismatch> mismatches;
  Warnings warnings;

  void note_workers(std::vector<WorkerInfo> all);
  void note_resolved(const Resolved& resolved);
  /// Also puts what the run has measured into the settings.
  void note_result(RunResult found);

  /// Thousands of millions of computed updates in a second of back-projection.
  [[nodiscard]] double gups() const;
};

class JobObserver : public Observer {
 public:
  /// The work is planned. The report has no results yet.
  virtual void started(const Report& /*report*/) {}
};

/// Stands between the engine and a job's observer, and notes the warnings and the first plan in the report.
class ReportKeeper : public Observer {
 public:
  ReportKeeper(Report& report, JobObserver& next) : report_(&report), next_(&next) {}

  void measuring(std::string_view what) override { next_->measuring(what); }
  void planned(const PlanSummary& plan) override;
  void warned(const std::string& warning) override;
  void progressed(double share) override { next_->progressed(share); }
  void iterated(const Iteration& iteration) override { next_->iterated(iteration); }

 private:
  Report* report_;
  JobObserver* next_;
};

/// This is for a report whose runs differ.
std::string describe_mismatch(const Report& report, const std::filesystem::path& output);

io::Json report_json(const Report& report);
/// An entry for each correction that is on, with what it found.
io::Json corrections_json(const Report& report);
io::Json plan_json(const PlanSummary& plan);
io::Json difference_json(const Difference& difference);

/// Those that decide the voxels: all but [output].
io::Json voxel_settings(const io::ScanSettings& settings);

/// What a volume's own header says of how it was made. It holds no time, so equal runs give equal files.
io::Json volume_fields(const Report& report);

}  // namespace recon::app
