#include "app/core/job.hpp"

#include <nlohmann/json.hpp>

#include "app/core/output/outputs.hpp"
#include "app/core/output/preview.hpp"
#include "app/core/output/record.hpp"
#include "app/core/output/repeat.hpp"
#include "app/core/output/resume.hpp"
#include "app/core/output/snapshot.hpp"
#include "app/core/reconstruction.hpp"
#include "app/core/team/shared_output.hpp"
#include "io/system/locks.hpp"
#include "io/volumes/nrrd_writer.hpp"
#include "recon/core/stopwatch.hpp"

namespace recon::app {
namespace {

/// A pass over the written volume counts as this much of a run.
constexpr double kPassRuns = 0.25;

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

Report report_of_open_scan(const Job& job) {
  Report report;
  report.scan = io::open_scan(job.settings);
  io::refuse_overwriting(existing_outputs(job), report.scan.files);
  return report;
}

class JobRunner {
 public:
  JobRunner(const Job& job, JobObserver& observer, std::stop_token stop, const BackendChooser& choose)
      : job_(&job),
        observer_(&observer),
        stop_(std::move(stop)),
        outputs_(job),
        report_(report_of_open_scan(job)),
        team_(gather(choose)) {}

  Report run() {
    require_shareable(job_->settings.method, team_);
    if (outputs_.report) report_.record = begin_record(*job_, report_.scan);
    for (const std::string& warning : outputs_.converted.warnings()) warn(warning);
    require_room_before_measuring();
    report_.findings = measure(report_.scan, measuring_for(*job_, *observer_, stop_));
    Reconstruction work(report_.scan);
    const VolumeGrid& grid = work.grid();
    for (const std::string& warning : report_.scan.warnings) warn(warning);
    report_.runs = job_->runs;
    report_.describe(work.kind(), grid, team_.members());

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
    if (is_shared()) shared_.emplace(*job_, team_, writer, stop_);
    first_run(work, writer, preview ? &*preview : nullptr);
    if (shared_) read_back(*shared_, preview ? &*preview : nullptr);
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
    if (report_.note_warning(warning)) observer_->warned(warning);
  }

  Team gather(const BackendChooser& choose) {
    Warnings warnings;
    Team team = choose ? Team(choose(warnings), job_->resources, warnings)
                       : Team::choose(job_->device, job_->resources, warnings, job_->link, stop_);
    for (const std::string& warning : warnings) warn(warning);
    return team;
  }

  /// Measuring may take minutes. It changes the default volume too, so only a given size is certain.
  void require_room_before_measuring() const {
    const std::optional<std::array<Index, 3>> size = job_->settings.volume.size;
    if (!size || std::ranges::max(*size) > kLongestEdge) return;
    outputs_.volume.require_room((*size)[0] * (*size)[1] * (*size)[2] * kFloatBytes,
                                 io::describe_size(*size));
  }

  [[nodiscard]] Index own_bytes() const {
    const VolumeGrid& grid = report_.grid;
    return (outputs_.preview ? Preview::bytes(grid) : 0) + (job_->runs > 1 ? ComparingSink::bytes(grid) : 0) +
           (snapshot_ ? grid.slice_voxels() * kFloatBytes : 0);
  }

  [[nodiscard]] bool is_shared() const {
    return job_->link != nullptr && job_->settings.method == Method::fdk;
  }

  /// Of the next step, which counts as so many runs.
  std::function<void(double)> progress_of_step(double runs) {
    const double all =
        std::max(job_->runs, 1) + (is_shared() ? kPassRuns : 0) + (outputs_.converts() ? kPassRuns : 0);
    return [=, this, before = std::exchange(runs_begun_, runs_begun_ + runs)](double share) {
      if (job_->link != nullptr) job_->link->note_progress();
      observer_->progressed((before + share * runs) / all);
    };
  }

  std::function<void(double)> progress_of_pass() {
    return [this, show = progress_of_step(kPassRuns)](double share) {
      throw_if_stopped(stop_);
      show(share);
    };
  }

  [[nodiscard]] RunOptions options_for(int run) {
    return {.threads = job_->resources.thread_count(),
            .poison = job_->runs > 0 ? std::optional(poison_for_run(run)) : std::nullopt,
            .stop = stop_,
            .progress = progress_of_step(1),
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
      options.kept = resumption_->recover(io::SliceFile(writer.place()), *work.fdk(), preview, options);
      options.written = std::bind_front(&Resumption::note_written, &*resumption_);
      report_.resumed_slices = options.kept.count();
    }
    TeeSink sink(shared_ ? shared_->sink() : writer, preview);
    report_.plan =
        work.plan(report_.scan.acquisition, team_, stop_, own_bytes(), options.kept.first_missing());
    const auto followers = shared_ ? shared_->call_followers(report_.scan.acquisition, report_.grid,
                                                             report_.findings, options, nullptr)
                                   : nullptr;
    observer_->started(report_);
    const double preparation = watch_.seconds();
    report_.note_result(work.run(report_.scan.acquisition, team_, sink, options, followers.get()));
    report_.result.seconds.startup += preparation - report_.findings.seconds;
    if (const auto& found = report_.result.convergence) note_iterations(std::ssize(found->residuals));
  }

  void read_back(const SharedOutput& shared, VolumeSink* preview) {
    const Stopwatch watch;
    Budget budget = host_budget(job_->resources);
    budget.host_reserved = own_bytes();
    shared.read_back(report_.result.digests, budget, preview, progress_of_pass());
    report_.verify_seconds = watch.seconds();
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
    const Findings findings = measure(scan, measuring_for(*job_, silent, stop_));
    scan.settings.iterative.iterations = report_.scan.settings.iterative.iterations;
    Reconstruction work(scan);
    if (work.grid().size != report_.grid.size) throw InputError("the scan's files changed between the runs");
    ComparingSink sink(first.place(), work.grid());
    const RunOptions options = options_for(run);
    work.plan(scan.acquisition, team_, stop_, own_bytes());
    const auto followers =
        shared_ ? shared_->call_followers(scan.acquisition, report_.grid, findings, options, &sink) : nullptr;
    const RunResult result = work.run(scan.acquisition, team_, sink, options, followers.get());
    const Difference difference = sink.difference();
    if (result.hash != report_.result.hash || difference.differing > 0) {
      report_.mismatches.push_back({run, result.hash, result.all_zero, difference});
    }
  }

  void convert(const io::NrrdWriter& working_copy) {
    const Stopwatch watch;
    const io::VolumeSource source{report_.grid, volume_fields(report_),
                                  std::bind_front(&io::NrrdWriter::read_back, &working_copy),
                                  report_.scan.files};
    report_.storage = outputs_.converted.write(source, progress_of_pass());
    report_.export_seconds = watch.seconds();
    io::OutputSettings& used = report_.scan.settings.output = outputs_.converted.output();
    if (report_.storage.whole_numbers()) used.window = {report_.storage.window};
    if (const std::string warning = io::clipping_warning(report_.storage, report_.grid); !warning.empty())
      warn(warning);
  }

  void write_report() {
    if (outputs_.report) outputs_.report->write_text(io::readable_text(report_json(report_)));
  }

  void record_output() {
    try {
      report_.record.output = output_digest(*job_);
      write_report();
    } catch (const ResourceError& error) {
      warn(fmt::format("{}, so --skip-done will not know this volume", error.what()));
    }
  }

  void publish() {
    if (report_.mismatches.empty())
      outputs_.converts() ? outputs_.converted.prepare() : outputs_.volume.prepare();
    shared_.reset();  // from here on a signal must not take the file away
    report_.total_seconds = watch_.seconds();
    // A full disk shows before anything has its name: the report has its full length already.
    if (outputs_.report && report_.mismatches.empty()) report_.record.output = hex_text({});
    write_report();
    // Of two runs to one name, the later leaves its report and its preview too.
    const io::FolderLock lock(job_->output);
    throw_if_stopped(stop_);
    if (report_.mismatches.empty()) {
      outputs_.converts() ? outputs_.converted.publish() : outputs_.volume.publish();
      if (outputs_.preview) outputs_.preview->publish();
      if (outputs_.report) record_output();
    }
    if (outputs_.report) outputs_.report->publish();
  }

  const Job* job_;
  JobObserver* observer_;
  std::stop_token stop_;
  Stopwatch watch_;
  double runs_begun_ = 0;
  Outputs outputs_;
  Report report_;
  Team team_;
  std::optional<Resumption> resumption_;
  std::optional<Snapshot> snapshot_;
  std::optional<SharedOutput> shared_;
};

/// A broken link stops the job wherever it is, and is then the cause of whatever else went wrong.
Report run_while_linked(const Job& job, JobObserver& observer, const std::stop_token& stop,
                        const BackendChooser& choose) {
  if (job.link == nullptr) return JobRunner(job, observer, stop, choose).run();
  std::stop_source either;
  const std::stop_callback on_stop(stop, [&] { either.request_stop(); });
  const std::stop_callback on_break(job.link->broken(), [&] { either.request_stop(); });
  try {
    return JobRunner(job, observer, either.get_token(), choose).run();
  } catch (...) {
    throw_if_stopped(stop);
    job.link->throw_if_broken();
    throw;
  }
}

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
    Report report = run_while_linked(job, observer, stop, choose);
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
