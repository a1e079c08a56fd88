#include "recon/pipeline/pipeline.hpp"

#include <exception>
#include <thread>

#include "recon/core/stopwatch.hpp"
#include "recon/core/threads.hpp"
#include "recon/corrections/full_survey.hpp"
#include "recon/corrections/phase_source.hpp"
#include "recon/pipeline/counter.hpp"
#include "recon/projections/kept_source.hpp"
#include "recon/volume/memory_sink.hpp"

namespace recon {
namespace {

/// The share of the progress that stands for computing; the rest is writing.
constexpr double kComputeShare = 0.9;

/// The three stages of one run, and the counters by which they hand buffers round.
class Stream {
 public:
  Stream(const ProjectionSource& source, const FdkSetup& setup, const Plan& plan, const RunOptions& options)
      : source_(source, plan.kept_rows, plan.kept_views), setup_(&setup), plan_(&plan), options_(&options) {
    result_.statistics = options.kept.statistics;
  }

  /// Stops with the caller's token, and when a stage fails.
  [[nodiscard]] std::stop_token stop() const { return stop_.get_token(); }

  RunResult run(Session& session, VolumeSink& sink) {
    const std::stop_callback forward(options_->stop, [&] { stop_.request_stop(); });
    HashingSink hashing(setup_->grid, sink, options_->threads, options_->kept.digests, options_->written);
    {
      const std::jthread reader([&] { guarded([&] { read(session); }); });
      const std::jthread writer([&] { guarded([&] { write(session, hashing); }); });
      guarded([&] { compute(session); });
    }
    if (failure_) std::rethrow_exception(failure_);
    result_.hash = hashing.hash();
    const Statistics& kept = options_->kept.statistics;
    result_.all_zero = hashing.all_zero() && kept.min >= 0 && kept.max <= 0;
    result_.seconds.write = hashing.seconds();
    return std::move(result_);
  }

 private:
  void guarded(const std::function<void()>& stage) {
    try {
      stage();
    } catch (...) {
      {
        const std::scoped_lock lock(mutex_);
        if (!failure_) failure_ = std::current_exception();
      }
      stop_.request_stop();
    }
  }

  [[nodiscard]] Index first_slice() const { return plan_->slabs.front().slices.begin; }
  [[nodiscard]] Range all_views() const { return {0, setup_->views()}; }

  void read(Session& session) {
    const Threads threads(source_.info().sequential ? 1 : options_->threads);
    Index batch = 0;
    for (const Slab& slab : plan_->slabs) {
      for (Index first = 0; slab.loads && first < setup_->views();
           first += plan_->shape.batch_views, ++batch) {
        batches_taken_.wait_for(batch + 1 - session.staging_slots(), stop());
        const Staging staging = session.staging(batch % session.staging_slots());
        read_batch(slab.band.raw, all_views().piece(first, plan_->shape.batch_views), staging, threads);
        batches_read_.increment();
      }
    }
  }

  void read_batch(Range rows, Range views, const Staging& staging, const Threads& threads) {
    const Stopwatch watch;
    const Index row_bytes = setup_->detector.columns * pixel_bytes(plan_->shape.pixel_type);
    const Index weights = setup_->upright.size().columns;
    const Index each = ceil_div(rows.size(), plan_->reads_per_view);
    const Index reads = ceil_div(rows.size(), each);
    threads.for_each(views.size() * reads, [&](Index item) {
      throw_if_stopped(stop());
      const Index n = item / reads;
      const Range part = rows.piece(rows.begin + item % reads * each, each);
      const Index first_row = n * rows.size() + part.begin - rows.begin;
      source_.read(views.begin + n, part,
                   staging.pixels.subspan(first_row * row_bytes, part.size() * row_bytes));
      if (part.begin == rows.begin)
        setup_->column_weights(views.begin + n, staging.column_weights.subspan(n * weights, weights));
    });
    result_.seconds.read += watch.seconds();
  }

  void compute(Session& session) {
    const BufferShape& shape = plan_->shape;
    std::vector<VoxelRun> mask;
    Index batch = 0;
    for (const Slab& slab : plan_->slabs) {
      mask.resize(slab.slices.size() * setup_->grid.size[1]);
      setup_->mask.fill(slab.slices, mask);
      slabs_written_.wait_for(slab.index + 1 - shape.slab_buffers, stop());
      session.begin_slab(slab, mask);
      for (Index start = 0; start < setup_->views(); start += shape.group_views) {
        const Range group = all_views().piece(start, shape.group_views);
        for (Index first = start; slab.loads && first < group.end; first += shape.batch_views, ++batch) {
          batches_read_.wait_for(batch + 1, stop());
          session.filter(slab, group.piece(first, shape.batch_views), batch % session.staging_slots());
          batches_taken_.increment();
        }
        throw_if_stopped(stop());
        session.backproject(slab, group, [&](double share) { note_computed(slab, group, share); });
        note_computed(slab, group, 1);
      }
      session.end_slab(slab);
      slabs_computed_.increment();
    }
  }

  void write(Session& session, VolumeSink& sink) {
    for (const Slab& slab : plan_->slabs) {
      slabs_computed_.wait_for(slab.index + 1, stop());
      result_.statistics.merge(session.collect(slab, sink));
      slabs_written_.increment();
      advance(written_slices_, static_cast<double>(slab.slices.end));
    }
  }

  void note_computed(const Slab& slab, Range group, double share) {
    const double views = static_cast<double>(group.begin) + share * static_cast<double>(group.size());
    advance(computed_slices_,
            static_cast<double>(slab.slices.begin) +
                static_cast<double>(slab.slices.size()) * views / static_cast<double>(setup_->views()));
  }

  void advance(double& slices, double to) {
    if (!options_->progress) return;
    const std::scoped_lock lock(mutex_);
    slices = std::max(slices, to - static_cast<double>(first_slice()));
    options_->progress((written_slices_ + kComputeShare * (computed_slices_ - written_slices_)) /
                       static_cast<double>(setup_->grid.size[2] - first_slice()));
  }

  KeptSource source_;
  const FdkSetup* setup_;
  const Plan* plan_;
  const RunOptions* options_;
  std::stop_source stop_;
  Counter batches_read_;
  Counter batches_taken_;
  Counter slabs_computed_;
  Counter slabs_written_;
  RunResult result_;  // each stage has its own fields

  std::mutex mutex_;  // for all below
  std::exception_ptr failure_;
  double computed_slices_ = 0;
  double written_slices_ = 0;
};

}  // namespace

void note_corrections(RunResult& result, const Survey& survey, const Corrections& corrections,
                      std::span<const ViewTally> tallies) {
  result.white_level = survey.white_level;
  result.dead_pixels = survey.dead_pixels;
  for (const ViewTally count : tallies) {
    result.zero_pixels += count.zero;
    result.not_finite_pixels += count.not_finite;
    result.outlier_pixels += count.outliers;
  }
  if (corrections.drift && survey.drift) result.air_levels = survey.drift->levels;
  if (corrections.rings == 0) return;
  double squares = 0;
  for (const double offset : survey.maps.offset) squares += std::isnan(offset) ? 0 : offset * offset;
  result.ring_rms = std::sqrt(squares / static_cast<double>(survey.maps.offset.size()));
}

void RunResult::require_plausible() const {
  if (statistics.not_finite > 0) {
    throw ResultError(
        "{} voxels came out as NaN or infinity. Check the projections for huge values, and the device with "
        "'recon devices --test'",
        statistics.not_finite);
  }
  if (all_zero) {
    throw ResultError(
        "the volume came out empty: every voxel is zero. Check that the projections show the sample, and the "
        "device with 'recon devices --test'");
  }
}

RunResult reconstruct(const Acquisition& scan, const FdkSetup& setup, const Plan& plan,
                      const Backend& backend, VolumeSink& sink, const RunOptions& options) {
  const Stopwatch watch;
  const Survey own =
      options.survey != nullptr ? Survey{} : survey(scan, {options.threads, plan.survey_bytes, options.stop});
  const Survey& surveyed = options.survey != nullptr ? *options.survey : own;
  const double survey_done = watch.seconds();
  if (options.warn) std::ranges::for_each(survey_warnings(surveyed, scan), options.warn);

  std::optional<PhaseSource> phase;
  if (scan.corrections.paganin > 0) phase.emplace(scan, surveyed);
  const Survey retrieved = phase ? blank_survey(phase->info()) : Survey{};
  const ValueScale scale = scan.corrections.value_scale();
  Stream stream(phase ? *phase : *scan.projections, setup, plan, options);
  const auto session = backend.open({&setup, phase ? &retrieved : &surveyed, plan.shape, options.threads,
                                     options.poison, stream.stop(), scale});
  const double startup_done = watch.seconds();

  RunResult result = stream.run(*session, sink);
  SessionTotals totals = session->finish();
  totals.seconds.survey = survey_done;
  totals.seconds.startup = startup_done - survey_done;
  totals.seconds.read = result.seconds.read;
  totals.seconds.write = result.seconds.write;
  result.seconds = totals.seconds;
  result.updates = totals.updates;
  if (scale.converts() && result.statistics.min == scale.of(0) && result.statistics.max == scale.of(0))
    result.all_zero = true;
  if (phase) totals.tallies = phase->tallies();
  note_corrections(result, surveyed, scan.corrections, totals.tallies);
  if (options.warn) std::ranges::for_each(describe_flaws(*scan.projections, totals.tallies), options.warn);
  return result;
}

std::vector<float> reconstruct_in_memory(const Acquisition& scan, const Survey& surveyed,
                                         const FdkSetup& setup, const Backend& backend, Budget budget,
                                         const std::stop_token& stop) {
  RunOptions options;
  options.threads = budget.threads;
  options.stop = stop;
  options.survey = &surveyed;
  budget.host_reserved += setup.grid.voxels() * kFloatBytes;
  const Plan plan = make_plan(scan, setup, backend, budget);
  MemorySink sink(setup.grid);
  reconstruct(scan, setup, plan, backend, sink, options);
  return sink.take();
}

}  // namespace recon
