#pragma once

#include "app/core/output/quality.hpp"
#include "app/core/setup/resolve.hpp"
#include "app/core/setup/workers.hpp"
#include "io/volumes/storage.hpp"
#include "recon/volume/difference.hpp"

namespace recon::app {

std::string_view version();

/// Describes a later run that did not give the first one's bits.
struct Mismatch {
  int run = 0;  ///< Runs are counted from 1.
  std::string hash;
  bool all_zero = false;
  Difference difference;
  std::string stage;  ///< This is the first stage at which the two runs differ.
};

/// Holds the scan's folder and three digests: of the input files' names, sizes and times, of the settings as
/// they were given, and of the volume's files.
struct Record {
  std::string folder;
  std::string inputs;
  std::string settings;
  std::string output;
};

struct FrameReport {
  std::string output;
  Range views;  ///< These are counted without those that are skipped.
  std::string hash;
  std::array<float, 2> extremes{};
  double seconds = 0;
  std::optional<Quality> quality;
};

/// Describes what a job did. The plan, the result and the stage times are those of the first run.
struct Report {
  io::OpenScan scan;   ///< The defaults and the measured values are filled in.
  std::string source;  ///< This is the absolute path of the scan, in UTF-8. It is empty for a scan in memory.
  std::string inputs;  ///< This is the lasting_inputs_digest() from before the run.
  std::optional<GeometryFindings> geometry;
  Findings findings;
  std::string kind;
  VolumeGrid grid;
  ValueScale scale;
  std::string device;
  std::string device_kind;
  int threads = 1;
  std::vector<WorkerInfo> workers;
  PlanSummary plan;
  RunResult result;
  std::optional<Quality> quality;
  io::Storage storage;
  Record record;
  double measure_seconds = 0;
  double verify_seconds = 0;
  double export_seconds = 0;
  double total_seconds = 0;
  Index resumed_slices = 0;
  int runs = 0;
  std::string repeat_device;           ///< This describes the later runs' device, if it was chosen apart.
  std::optional<Range> repeat_slices;  ///< This is set if the later runs made only some slices.
  std::vector<Mismatch> mismatches;
  Warnings warnings;
  std::vector<FrameReport>
      frames;  ///< Only a time series has these. Its hash and its statistics cover them all.

  /// Takes over the description of a time series from its latest frame, and adds up the figures.
  void note_frame(const std::filesystem::path& output, Range views, Report frame);
  void note_workers(std::vector<WorkerInfo> all);
  void note_resolved(const Resolved& resolved);
  void measure_quality(const Resolved& resolved, const Context& context);
  /// Also puts what the run has measured into the settings.
  void note_result(RunResult found);

  /// Returns the billions of voxel updates that were computed per second of back-projection.
  [[nodiscard]] double gups() const;
};

class JobObserver : public Observer {
 public:
  /// This is called once the work is planned. The report has no results yet.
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

/// Says what the run-to-run check has compared, such as "2 runs, the later on cpu (AVX2)".
std::string describe_check(const io::Json& repeat);
io::Json repeat_json(const Report& report);
/// Describes how the runs differ. The report must have a mismatch.
std::string describe_mismatch(const Report& report, const std::filesystem::path& output);

io::Json report_json(const Report& report);
/// Returns an entry for each correction that is on, with what it found.
io::Json corrections_json(const Report& report);
io::Json inspection_json(const Findings& findings);
io::Json plan_json(const PlanSummary& plan);
io::Json difference_json(const Difference& difference);

/// Returns the settings that decide the voxels, which are all but [output].
io::Json voxel_settings(const io::ScanSettings& settings);

/// The path is empty if the scan is on no disk. A scan file that is a link keeps its name, since the paths in
/// it start from the link's folder.
std::string source_of(const io::ScanSettings& settings);

/// Returns the header fields that record how a volume was made. They hold no time, so equal runs give equal
/// files.
io::Json volume_fields(const Report& report);

}  // namespace recon::app
