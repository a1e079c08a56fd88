#include "app/core/jobs/time_series.hpp"

#include "app/core/output/outputs.hpp"
#include "app/core/output/record.hpp"
#include "recon/core/stopwatch.hpp"
#include "recon/projections/row_cache.hpp"

namespace recon::app {
namespace {

/// Passes on what a frame's job reports, as a step of the series.
class FrameObserver final : public JobObserver {
 public:
  FrameObserver(Context step, JobObserver* first) : step_(std::move(step)), first_(first) {}

  void started(const Report& report) override {
    if (first_ != nullptr) first_->started(report);
  }
  void warned(const std::string& warning) override { step_.warn(warning); }
  void progressed(double share) override { step_.progress(share); }
  void iterated(const Iteration& iteration) override { step_.observer().iterated(iteration); }

 private:
  Context step_;
  JobObserver* first_;
};

class TimeSeries {
 public:
  TimeSeries(const Job& job, JobObserver& observer, const std::stop_token& stop)
      : job_(&job),
        observer_(&observer),
        keeper_(report_, observer),
        context_(host_context(job.resources, stop, &keeper_)) {
    if (job.resume)
      throw InputError("--resume cannot go on with a time series. Make the missing frames with frames.index");
    // A bad name should cost no time.
    output_ = Outputs(job_with_folder(job.settings.frames.index.value_or(0))).converted.output();
    if (!job.report.empty()) report_file_.emplace(job.report, job.replace);
    report_.scan = io::open_scan(job.settings);
    count_ = io::frame_count(report_.scan);
    const std::vector<std::filesystem::path> taken = existing_outputs(job);
    io::refuse_overwriting(taken, report_.scan.files);
    if (!taken.empty() && !job.replace)
      throw InputError("{} exists. Give --force to replace it", taken.front().string());
    made_ = {0, count_};
    if (const auto chosen = job.settings.frames.index) {
      std::ignore = io::frame_views(report_.scan, *chosen);
      made_ = {*chosen, *chosen + 1};
    } else if (const auto left = existing_volume_files(job, count_); !left.empty()) {
      context_.warn(
          fmt::format("{} and any later frames are left from a longer series", left.front().string()));
    }
  }

  Report run(const DeviceChooser& choose) {
    const Record record = report_file_ ? begin_record(*job_, report_.scan) : Record{};
    series_ = resolve(report_.scan, context_);
    for (Index frame = made_.begin; frame < made_.end; ++frame) check_frame(frame);
    correct_once();
    const bool needs_window = output_.type != io::VoxelType::float32 && output_.window.automatic;
    const double begun = needs_window ? 0.4 : 0;
    if (needs_window) output_.window = {common_window(context_.step(0, begun))};

    for (Index frame = made_.begin; frame < made_.end && report_.mismatches.empty(); ++frame) {
      Job job = job_with_folder(frame);
      job.settings.output = output_;
      const Resolved resolved = next_frame(frame);
      FrameObserver observer(step_for(frame, made_, context_.step(begun, 1)),
                             frame == made_.begin ? observer_ : nullptr);
      report_.note_frame(job.output, io::frame_views(series_.open, frame),
                         run_volume_job(job, &resolved, observer, context_.stop, choose));
    }
    report_.scan.settings.frames = job_->settings.frames;
    report_.total_seconds = watch_.seconds();
    if (!report_file_) return std::move(report_);
    report_.record = record;
    if (report_.mismatches.empty()) report_.record.output = output_digest(*job_);
    report_file_->write_text(io::readable_text(report_json(report_)));
    report_file_->publish();
    return std::move(report_);
  }

 private:
  /// Makes the frame's folder, if it has one of its own.
  [[nodiscard]] Job job_with_folder(Index frame) const {
    Job job = job_of_frame(*job_, frame);
    if (job.output.parent_path() != job_->output.parent_path()) create_directories(job.output.parent_path());
    return job;
  }

  void check_frame(Index frame) const {
    const Resolved one = series_.frame(frame);
    try {
      std::ignore = one.method->lay_out(one.scan, request_for(one.grid), context_);
    } catch (const InputError& error) {
      throw InputError("frame {}: {}", frame, error.what());
    }
  }

  static Context step_for(Index frame, Range frames, const Context& all) {
    const auto share = [&](Index done) {
      return static_cast<double>(done - frames.begin) / static_cast<double>(frames.size());
    };
    return all.step(share(frame), share(frame + 1));
  }

  /// The views that two frames share are kept, if they take no more than a third of the memory.
  void correct_once() {
    Scan whole = series_.scan.whole().corrected_for_frames(
        context_.with_spare(context_.spare_bytes() - series_.scan.outline().kept_bytes));
    const io::FrameSettings& frames = job_->settings.frames;
    const Index views = frames.views.value_or(0);
    const Index most = std::min(views, 2 * (views - frames.step.value_or(views)));
    if (most > 0 && 3 * most * whole.images().info().view_bytes() <= context_.spare_bytes()) {
      shared_views_ = RowCache::of_chosen_views(whole.shared_images(), most);
      whole = whole.reading_from(shared_views_);
    }
    series_.scan = std::move(whole);
  }

  [[nodiscard]] Resolved next_frame(Index frame) const {
    if (shared_views_) {
      const Range own = io::frame_views(series_.open, frame);
      const auto shared_with = [&](Index other) {
        return other >= 0 && other < count_ ? intersection(own, io::frame_views(series_.open, other))
                                            : Range{};
      };
      shared_views_->keep_only({shared_with(frame - 1), shared_with(frame + 1)});
    }
    return series_.frame(frame);
  }

  /// One grey scale must clip nothing in any frame, so all are made once beforehand.
  [[nodiscard]] std::array<double, 2> common_window(Context context) const {
    add_workers(context, job_->device, job_->resources);
    Statistics values;
    values.add(series_.scan.outline().scale.air, 1);
    for (Index frame = 0; frame < count_; ++frame) {
      const Resolved one = next_frame(frame);
      NoSink sink;
      values.merge(reconstruct(one.scan, *one.method, one.grid, sink, step_for(frame, {0, count_}, context))
                       .statistics);
    }
    Report described;
    described.note_resolved(series_);
    io::StoredVolume volume{{io::VolumeName::of_frame(job_->output, 0), false},
                            series_.grid,
                            volume_fields(described),
                            {},
                            {output_.type},
                            {}};
    volume.fit_window(values);
    return volume.storage.window;
  }

  /// Keeps the warnings, and leaves it to the first frame to say that the work has started.
  class Keeper final : public ReportKeeper {
   public:
    using ReportKeeper::ReportKeeper;
    void planned(const PlanSummary& /*plan*/) override {}
  };

  const Job* job_;
  JobObserver* observer_;
  Stopwatch watch_;
  Report report_;
  Keeper keeper_;
  Context context_;
  io::OutputSettings output_;
  std::optional<io::PendingFile> report_file_;
  Index count_ = 0;
  Range made_;
  Resolved series_;
  std::shared_ptr<RowCache> shared_views_;
};

}  // namespace

Report run_time_series(const Job& job, JobObserver& observer, const std::stop_token& stop,
                       const DeviceChooser& choose) {
  return TimeSeries(job, observer, stop).run(choose);
}

}  // namespace recon::app
