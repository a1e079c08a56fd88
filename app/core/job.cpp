#include "app/core/job.hpp"

#include <nlohmann/json.hpp>

#include "app/core/outputs.hpp"
#include "app/core/preview.hpp"
#include "app/core/reconstruction.hpp"
#include "app/core/record.hpp"
#include "app/core/repeat.hpp"
#include "app/core/resume.hpp"
#include "app/core/snapshot.hpp"
#include "io/output/nrrd_writer.hpp"
#include "recon/core/stopwatch.hpp"

namespace recon::app {
namespace {

constexpr double kConversionRuns = 0.25;

class TeeSink final : public VolumeSink {
 public:
  TeeSink(VolumeSink& first, VolumeSink* second) : first_(&first), second_(second) {}

  void write(Range slices, std::span<const float> voxels) override {
    first_->write(slices, voxels);
    if (second_ != nullptr) second_->write(slices, voxels);
  }

 private:
  VolumeSink* first_;
  VolumeSink* second_;
};

class JobRunner {
 public:
  JobRunner(const Job& job, JobObserver& observer, std::stop_token stop)
      : job_(&job), observer_(&observer), stop_(std::move(stop)), outputs_(job) {}

  Report run(const BackendChooser& choose) {
    report_.scan = io::open_scan(job_->settings);
    io::refuse_overwriting(existing_outputs(*job_), report_.scan.files);
    if (outputs_.report) report_.record = begin_record(*job_, report_.scan);
    for (const std::string& warning : outputs_.converted.warnings()) warn(warning);
    report_.findings = measure(report_.scan, measuring_for(*job_, *observer_, stop_));
    Reconstruction work(report_.scan);
    const VolumeGrid& grid = work.grid();
    for (const std::string& warning : report_.scan.warnings) warn(warning);
    report_.runs = job_->runs;

    Warnings device_warnings;
    backend_ = choose ? choose(device_warnings) : choose_backend(job_->device, device_warnings);
    for (const std::string& warning : device_warnings) warn(warning);
    report_.describe(work.kind(), grid, *backend_, job_->resources.thread_count());

    if (job_->resume) {
      resumption_.emplace(job_->output, report_, job_->replace);
    } else if (can_resume(job_->output)) {
      warn(
          "an interrupted run has left slices that --resume would use. This run starts afresh, and deletes "
          "them when it is done");
    }
    if (!job_->snapshot.empty()) snapshot_.emplace(job_->snapshot, job_->replace, grid);
    io::NrrdWriter writer(outputs_.volume, grid, volume_fields(report_));
    if (outputs_.converts()) {
      outputs_.converted.require_room(grid, outputs_.volume);
      require_memory(outputs_.converted.working_bytes(grid), host_budget(job_->resources).host,
                     "for this format");
    }
    std::optional<Preview> preview;
    if (outputs_.preview) preview.emplace(grid);
    first_run(work, writer, preview ? &*preview : nullptr);
    for (int run = 2; run <= job_->runs; ++run) later_run(run, writer);

    if (report_.mismatches.empty()) {
      report_.result.require_plausible();
      outputs_.converts() ? convert(writer) : writer.finish(volume_fields(report_));
      if (preview && outputs_.preview)
        preview->save(outputs_.preview->working_path(), report_.result.statistics);
    }
    publish();
    return std::move(report_);
  }

 private:
  void warn(const std::string& warning) {
    if (std::ranges::find(report_.warnings, warning) != report_.warnings.end()) return;
    report_.warnings.push_back(warning);
    observer_->warned(warning);
  }

  [[nodiscard]] Budget budget() const {
    Budget budget = budget_for(job_->resources, *backend_);
    if (outputs_.preview) budget.host_reserved += Preview::bytes(report_.grid);
    if (job_->runs > 1) budget.host_reserved += ComparingSink::bytes(report_.grid);
    if (snapshot_) budget.host_reserved += report_.grid.slice_voxels() * kFloatBytes;
    return budget;
  }

  /// A conversion counts as part of a run.
  void show_progress(double runs) const {
    observer_->progressed(runs / (std::max(job_->runs, 1) + (outputs_.converts() ? kConversionRuns : 0)));
  }

  [[nodiscard]] RunOptions options_for(int run) {
    return {.threads = report_.threads,
            .poison = job_->runs > 0 ? std::optional(poison_for_run(run)) : std::nullopt,
            .stop = stop_,
            .progress = [=, this](double share) { show_progress(run - 1 + share); },
            .warn = [this](const std::string& warning) { warn(warning); },
            .kept = {},
            .written = {},
            .iterated =
                [this](const Iteration& iteration) {
                  if (snapshot_) snapshot_->update(iteration);
                  observer_->iterated(iteration);
                },
            .enough = run == 1 ? job_->enough : std::stop_token{}};
  }

  void first_run(Reconstruction& work, io::NrrdWriter& writer, VolumeSink* preview) {
    RunOptions options = options_for(1);
    if (resumption_) {
      options.kept = resumption_->recover(writer, *work.fdk(), preview, options);
      options.written = std::bind_front(&Resumption::note_written, &*resumption_);
      report_.resumed_slices = std::ssize(options.kept.digests);
    }
    TeeSink sink(writer, preview);
    report_.plan = work.plan(report_.scan.acquisition, *backend_, budget(), stop_, report_.resumed_slices);
    observer_->started(report_);
    const double preparation = watch_.seconds();
    report_.result = work.run(report_.scan.acquisition, *backend_, sink, options);
    report_.result.seconds.startup += preparation - report_.findings.seconds;
    if (report_.result.white_level)
      report_.scan.settings.projections.white_level = report_.result.white_level;
    if (const auto& found = report_.result.convergence) note_iterations(std::ssize(found->residuals));
  }

  /// The volume's settings must be those that give it again.
  void note_iterations(Index done) {
    const std::optional<Index> wanted = std::exchange(report_.scan.settings.iterative.iterations, done);
    if (wanted == done) return;
    warn(fmt::format("the run was ended after {} of {} iterations", done, wanted.value_or(0)));
    report_.record.inputs.clear();  // so that --skip-done does not take it for done
  }

  /// Starts again from the settings: nothing that the first run found or computed is used.
  void later_run(int run, const io::NrrdWriter& first) {
    io::OpenScan scan = io::open_scan(job_->settings);
    JobObserver silent;
    measure(scan, measuring_for(*job_, silent, stop_));
    scan.settings.iterative.iterations = report_.scan.settings.iterative.iterations;
    Reconstruction work(scan);
    if (work.grid().size != report_.grid.size) throw InputError("the scan's files changed between the runs");
    ComparingSink sink(first, work.grid());
    work.plan(scan.acquisition, *backend_, budget(), stop_);
    const RunResult result = work.run(scan.acquisition, *backend_, sink, options_for(run));
    const Difference difference = sink.difference();
    if (result.hash != report_.result.hash || difference.differing > 0) {
      report_.mismatches.push_back({run, result.hash, result.all_zero, difference});
    }
  }

  void convert(const io::NrrdWriter& working_copy) {
    const Stopwatch watch;
    const io::VolumeSource source{report_.grid, volume_fields(report_),
                                  std::bind_front(&io::NrrdWriter::read_back, &working_copy)};
    report_.storage = outputs_.converted.write(source, [&](double share) {
      throw_if_stopped(stop_);
      show_progress(std::max(job_->runs, 1) + share * kConversionRuns);
    });
    report_.export_seconds = watch.seconds();
    io::OutputSettings& used = report_.scan.settings.output = outputs_.converted.output();
    if (report_.storage.whole_numbers()) used.window = {report_.storage.window};
    if (const std::string warning = io::clipping_warning(report_.storage, report_.grid); !warning.empty())
      warn(warning);
  }

  void write_report() {
    if (outputs_.report) outputs_.report->write_text(io::readable_text(report_json(report_)));
  }

  void publish() {
    report_.total_seconds = watch_.seconds();
    write_report();  // a full disk shows before anything has its name
    throw_if_stopped(stop_);
    if (report_.mismatches.empty()) {
      outputs_.converts() ? outputs_.converted.publish() : outputs_.volume.publish();
      if (outputs_.preview) outputs_.preview->publish();
      if (outputs_.report) report_.record.output = output_digest(*job_);
      write_report();
    }
    if (outputs_.report) outputs_.report->publish();
  }

  const Job* job_;
  JobObserver* observer_;
  std::stop_token stop_;
  Stopwatch watch_;
  Outputs outputs_;
  std::optional<Resumption> resumption_;
  std::optional<Snapshot> snapshot_;
  std::unique_ptr<Backend> backend_;
  Report report_;
};

}  // namespace

Measuring measuring_for(const Job& job, JobObserver& observer, const std::stop_token& stop) {
  return {
      host_budget(job.resources), stop, [&observer](std::string_view what) { observer.measuring(what); }, {}};
}

Report run_job(const Job& job, JobObserver& observer, const std::stop_token& stop,
               const BackendChooser& choose) {
  if (job.resume && job.settings.method != Method::fdk)
    throw InputError(
        "--resume is for FDK: an iterative method has no finished slices before its end. SIGUSR1 ends one "
        "early, and keeps the result");
  // Kept slices are of no more use once the volume is complete, or has turned out wrong.
  try {
    Report report = JobRunner(job, observer, stop).run(choose);
    if (job.resume || report.mismatches.empty()) discard_kept(job.output);
    return report;
  } catch (const ResultError&) {
    if (job.resume) discard_kept(job.output);
    throw;
  } catch (const InputError&) {
    if (job.resume && !can_resume(job.output)) discard_kept(job.output);
    throw;
  }
}

}  // namespace recon::app
