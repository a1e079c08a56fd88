#include "app/core/jobs/batch.hpp"

#include <nlohmann/json.hpp>

#include "app/core/jobs/time_series.hpp"
#include "app/core/output/preview.hpp"
#include "app/core/output/record.hpp"
#include "app/core/output/repeat.hpp"
#include "app/core/output/resume.hpp"
#include "app/core/output/snapshot.hpp"
#include "app/core/output/volume_output.hpp"
#include "app/core/ranks/root_rank.hpp"
#include "app/core/ranks/shared_output.hpp"
#include "app/core/setup/starting_devices.hpp"
#include "io/system/locks.hpp"
#include "io/system/scratch_file.hpp"
#include "recon/core/stopwatch.hpp"

namespace recon::app {
namespace {

/// In the progress, a pass over the written volume counts as this share of a run.
constexpr double kPassRuns = 0.25;

/// Keeps the report and the snapshot up to date, and lets the other ranks know that this one is alive.
class BatchObserver final : public ReportKeeper {
 public:
  BatchObserver(Report& report, JobObserver& next, mpi::Link* link)
      : ReportKeeper(report, next), link_(link) {}

  void progressed(double share) override {
    if (link_ != nullptr) link_->note_progress();
    ReportKeeper::progressed(share);
  }
  void iterated(const Iteration& iteration) override {
    if (snapshot) snapshot->update(iteration);
    ReportKeeper::iterated(iteration);
  }

  std::optional<Snapshot> snapshot;

 private:
  mpi::Link* link_;
};

Devices choose_job_devices(const Job& job, Warnings& warnings) {
  if (job.link == nullptr) return choose_devices(job.device, warnings);
  Devices devices;
  devices.push_back(choose_rank_device(job.device, job.link->rank_on_node(), warnings));
  return devices;
}

class JobRunner {
 public:
  JobRunner(const Job& job, const Resolved* given, JobObserver& observer, const std::stop_token& stop,
            const DeviceChooser& choose)
      : job_(&job),
        given_(given),
        outputs_(job),
        observer_(report_, observer, job.link),
        devices_(stop),
        context_(host_context(job.resources, devices_.stop(), &observer_)) {
    report_.scan = given != nullptr ? given->open : io::open_scan(job.settings);
    io::refuse_overwriting(existing_outputs(job), report_.scan.files);
    devices_.start(choose ? choose : std::bind_front(choose_job_devices, std::cref(job)));
    context_.map_on_disk = std::bind_front(io::map_scratch_file, job.output);
    // Other ranks and devices may have faults of their own, and measuring may take minutes.
    if (job.link != nullptr || !job.repeat_device.empty()) with_workers();
  }

  Report run() {
    if (outputs_.report) report_.record = begin_record(*job_, report_.scan);
    report_.inputs = lasting_inputs_digest(report_.scan);
    context_.warn(outputs_.converted.warnings());
    require_room_before_measuring();
    Resolved resolved = resolve_while_devices_start();
    report_.note_resolved(resolved);
    report_.runs = job_->all_runs();
    prepare_check(resolved);
    if (job_->quality) report_.measure_quality(resolved, context_);
    const VolumeGrid& grid = report_.grid;

    const bool resumes = job_->resume && can_resume(job_->output);
    if (job_->resume) {
      resumption_.emplace(job_->output, report_, job_->replace);
    } else if (can_resume(job_->output)) {
      context_.warn(
          "an interrupted run has left work that --resume would use. This run starts afresh, and deletes "
          "that when it is done");
    }
    if (!job_->snapshot.empty()) observer_.snapshot.emplace(job_->snapshot, job_->replace || resumes, grid);
    if (outputs_.preview) preview_.emplace(grid);
    VolumeOutput output(outputs_, report_, is_read_back(),
                        context_.reserving(preview_ ? preview_->held_bytes() : 0));
    if (is_shared()) shared_.emplace(output.floats(), report_.workers, job_->resume, context_.stop);
    first_run(std::exchange(resolved, Resolved()), output);
    for (int run = 2; run <= report_.runs; ++run) later_run(run, output.floats());

    if (report_.mismatches.empty()) {
      report_.result.require_plausible();
      output.finish(report_, outputs_.converts() ? next_step(kPassRuns) : context_);
      if (preview_ && outputs_.preview)
        preview_->save(outputs_.preview->working_path(), report_.result.statistics);
    }
    publish();
    return std::move(report_);
  }

 private:
  Resolved resolve_while_devices_start() {
    if (given_ != nullptr) {
      with_workers();
      return *given_;
    }
    try {
      return resolve(report_.scan, Context(context_),
                     {[this] { return with_workers(); },
                      [this](const VolumeGrid& grid) {
                        return outputs_.converts() && !is_read_back()
                                   ? outputs_.converted.writer_bytes(grid) + incoming_bytes(grid)
                                   : 0;
                      },
                      job_->quality});
    } catch (...) {
      devices_.wait();  // If they have failed, that is what has stopped the measuring.
      throw;
    }
  }

  const Context& with_workers() {
    if (context_.workers.empty()) {
      gather_workers();
      gather_repeat_workers();
    }
    return context_;
  }

  void gather_workers() {
    Warnings warnings;
    Devices devices = devices_.take(warnings);
    context_.warn(warnings);
    std::span<const WorkerInfo> others;
    if (job_->link != nullptr) {
      root_.emplace(*job_, WorkerInfo::of(*devices.front(), job_->resources), context_);
      others = std::span(root_->workers()).subspan(1);
      if (!others.empty()) context_.cluster = &*root_;
    }
    report_.note_workers(add_workers(context_, std::move(devices), job_->resources, others));
  }

  void gather_repeat_workers() {
    if (job_->repeat_device.empty()) return;
    Context own = context_;
    own.workers.clear();
    report_.repeat_device = describe_devices(add_workers(own, job_->repeat_device, job_->resources));
    repeat_workers_ = std::move(own.workers);
  }

  /// Whatever would stop a later run should stop the job before its first.
  void prepare_check(const Resolved& resolved) {
    first_settings_ = voxel_settings(resolved.open.settings);
    if (const Index slices = resolved.grid.size[2]; job_->repeat_slices > 0 && job_->repeat_slices < slices) {
      const Index first = (slices - job_->repeat_slices) / 2;
      report_.repeat_slices = {first, first + job_->repeat_slices};
    }
    if (repeat_workers_.empty()) return;
    const Context later = for_run(2, context_.muted());
    std::ignore = resolved.method->estimate(resolved.scan, resolved.grid, later);
  }

  [[nodiscard]] Context for_run(int run, Context context) const {
    if (run == 1 || repeat_workers_.empty()) return context;
    context.workers = repeat_workers_;
    context.cluster = nullptr;
    return context;
  }

  /// Checks the disk before measuring, which may take minutes. Measuring can change the default volume, so
  /// only a size that the user gave is checked.
  void require_room_before_measuring() const {
    const std::optional<std::array<Index, 3>> size = job_->settings.volume.size;
    if (!size || std::ranges::max(*size) > kLongestEdge) return;
    const Index voxels = (*size)[0] * (*size)[1] * (*size)[2];
    const Index bytes = outputs_.converted.name().least_file_bytes(voxels, outputs_.converted.output().type);
    outputs_.volume.require_room(is_read_back() ? voxels * kFloatBytes : bytes, io::describe_size(*size));
  }

  [[nodiscard]] bool makes_slabs() const { return job_->settings.method.is_analytic(); }
  /// Says whether each rank writes its own slices. Where that would need a float copy for no other reason,
  /// they send them to this one instead.
  [[nodiscard]] bool is_shared() const {
    return job_->link != nullptr && makes_slabs() &&
           (!outputs_.converts() || job_->resume || job_->all_runs() > 1);
  }
  [[nodiscard]] Index incoming_bytes(const VolumeGrid& grid) const {
    return job_->link != nullptr && makes_slabs() && !is_shared() ? RootRank::incoming_bytes(grid) : 0;
  }

  [[nodiscard]] bool is_read_back() const {
    return is_shared() || (job_->resume && makes_slabs()) || job_->all_runs() > 1;
  }

  /// Returns the context for the next step, whose share of the progress is that of `runs` runs.
  Context next_step(double runs) {
    const double all =
        std::max(report_.runs, 1) + (is_shared() ? kPassRuns : 0) + (outputs_.converts() ? kPassRuns : 0);
    const double before = std::exchange(runs_begun_, runs_begun_ + runs);
    return context_.step(before / all, runs_begun_ / all);
  }

  RunResult run_into(VolumeSink& sink, const Resolved& resolved, int run, ComparingSink* comparison) {
    Context context = for_run(run, next_step(1));
    if (report_.runs > 0) context.poison = poison_for_run(run);
    if (run == 1) context.finish_early = job_->finish_early;
    // A later run's buffers are reserved from the start, so that no limit is found too small half-way.
    const Index slice_bytes = report_.grid.slice_voxels() * kFloatBytes;
    context = context.reserving(incoming_bytes(report_.grid) + (observer_.snapshot ? slice_bytes : 0) +
                                (report_.runs > 1 && run == 1 ? slice_bytes : 0) +
                                (preview_ && run > 1 ? preview_->held_bytes() : 0));
    if (run == 1 && resumption_ && !makes_slabs())
      context.checkpoints = &resumption_->recover_checkpoint(context);
    if (root_ && (run == 1 || repeat_workers_.empty())) {
      if (shared_) shared_->synchronize_nodes();
      root_->prepare(resolved, shared_ ? shared_->place() : io::SlicePlace{}, comparison);
    }
    return reconstruct(resolved.scan, *resolved.method, resolved.grid, sink, context);
  }

  void first_run(const Resolved& resolved, const VolumeOutput& output) {
    VolumeSink* preview = preview_ ? &*preview_ : nullptr;
    Resumption* kept = resumption_ && makes_slabs() ? &*resumption_ : nullptr;
    if (kept != nullptr) {
      kept->recover(io::SliceFile(output.floats().place()), resolved, preview, context_);
      report_.resumed_slices = kept->kept_slices()->count();
    }
    TeeSink sink({shared_ ? &shared_->sink() : &output.sink(), preview, kept});
    const double preparation = watch_.seconds() - report_.measure_seconds;
    report_.note_result(run_into(sink, resolved, 1, nullptr));
    report_.result.seconds.startup += preparation;
    if (const auto& found = report_.result.convergence) note_iterations(std::ssize(found->residuals));
    if (!shared_) return;
    const Stopwatch watch;
    shared_->read_back(report_.result.digests, preview, next_step(kPassRuns));
    report_.verify_seconds = watch.seconds();
  }

  /// Records how many iterations were done, so that the volume's settings reproduce it. Warns if the run
  /// ended early.
  void note_iterations(Index done) {
    const std::optional<Index> wanted =
        std::exchange(report_.scan.settings.method.iterative.iterations, done);
    if (wanted == done) return;
    context_.warn(fmt::format("the run was ended after {} of {} iterations", done, wanted.value_or(0)));
    // With fewer iterations, a later run would measure other values.
    Corrections& corrections = report_.scan.settings.corrections;
    for (const Correction* each : corrections.all()) each->pin(corrections);
    report_.record.inputs.clear();  // Otherwise --skip-done would take it for done.
  }

  /// Starts again from the settings: nothing that the first run found or computed is used.
  void later_run(int run, const io::NrrdWriter& first) {
    Resolved resolved = resolve(io::open_scan(job_->settings), for_run(run, context_.without_progress()));
    if (resolved.grid.size != report_.grid.size)
      throw InputError("the scan's files changed between the runs");
    MethodOptions options = resolved.method->options();
    options.iterative.iterations = report_.scan.settings.method.iterative.iterations;
    resolved.method = resolved.make_method(options);
    KeptSlices unchecked;
    if (const auto& slices = report_.repeat_slices) {
      unchecked.digests = report_.result.digests;
      std::fill_n(unchecked.digests.begin() + slices->begin, slices->size(), Digest{});
    }
    ComparingSink sink(first.place(), resolved.grid, std::move(unchecked));
    const RunResult result = run_into(sink, resolved, run, &sink);
    const Difference difference = sink.difference();
    if (result.hash == report_.result.hash && difference.differing == 0) return;
    const std::string stage = voxel_settings(resolved.open.settings) != first_settings_
                                  ? "measuring"
                                  : result.checksums.first_difference(report_.result.checksums)
                                        .value_or(result.convergence ? "the final copy" : "back-projection");
    report_.mismatches.push_back({run, result.hash, result.all_zero, difference, stage});
  }

  void write_report() {
    if (outputs_.report) outputs_.report->write_text(io::readable_text(report_json(report_)));
  }

  void record_output() {
    try {
      report_.record.output = output_digest(*job_);
      write_report();
    } catch (const ResourceError& error) {
      context_.warn(fmt::format("{}, so --skip-done will not know this volume", error.what()));
    }
  }

  void publish() {
    if (report_.mismatches.empty())
      outputs_.converts() ? outputs_.converted.prepare() : outputs_.volume.prepare();
    shared_.reset();  // From here on, a signal must not remove the file.
    report_.total_seconds = watch_.seconds();
    // The report is written at its full length now, so that a full disk shows before anything is published.
    if (outputs_.report && report_.mismatches.empty()) report_.record.output = hex_text({});
    write_report();
    // If two jobs write to one name, the lock ensures that volume, report and preview come from the same job.
    const io::FolderLock lock(job_->output);
    throw_if_stopped(context_.stop);
    if (report_.mismatches.empty()) {
      outputs_.converts() ? outputs_.converted.publish() : outputs_.volume.publish();
      if (outputs_.preview) outputs_.preview->publish();
      if (outputs_.report) record_output();
    }
    if (outputs_.report) outputs_.report->publish();
  }

  const Job* job_;
  const Resolved* given_;
  Stopwatch watch_;
  double runs_begun_ = 0;
  Outputs outputs_;
  Report report_;
  BatchObserver observer_;
  StartingDevices devices_;
  Context context_;
  std::vector<Worker> repeat_workers_;
  io::Json first_settings_;
  std::optional<Resumption> resumption_;
  std::optional<Preview> preview_;
  std::optional<SharedOutput> shared_;
  std::optional<RootRank> root_;  // It comes last, so that the ranks are recalled before their file goes.
};

/// A broken link stops the job wherever it is, and is then the cause of whatever else went wrong.
Report run_while_linked(const Job& job, const Resolved* given, JobObserver& observer,
                        const std::stop_token& stop, const DeviceChooser& choose) {
  if (job.link == nullptr) return JobRunner(job, given, observer, stop, choose).run();
  std::stop_source either;
  const std::stop_callback on_stop(stop, [&] { either.request_stop(); });
  const std::stop_callback on_break(job.link->broken(), [&] { either.request_stop(); });
  try {
    return JobRunner(job, given, observer, either.get_token(), choose).run();
  } catch (...) {
    throw_if_stopped(stop);
    job.link->throw_if_broken();
    throw;
  }
}

}  // namespace

Report run_job(const Job& job, JobObserver& observer, const std::stop_token& stop,
               const DeviceChooser& choose) {
  return makes_series(job) ? run_time_series(job, observer, stop, choose)
                           : run_volume_job(job, nullptr, observer, stop, choose);
}

Report run_volume_job(const Job& job, const Resolved* resolved, JobObserver& observer,
                      const std::stop_token& stop, const DeviceChooser& choose) {
  if (job.repeat_slices > 0 && !job.settings.method.is_analytic())
    throw InputError("only FDK can repeat a few slices: an iterative method needs the whole volume for each");
  // Kept slices are of no more use once the volume is complete, or has turned out wrong.
  try {
    Report report = run_while_linked(job, resolved, observer, stop, choose);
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
