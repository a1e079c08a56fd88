#include "recon/pipeline/pipeline.hpp"

#include <thread>

#include "recon/core/first_failure.hpp"
#include "recon/core/stopwatch.hpp"
#include "recon/corrections/full_survey.hpp"
#include "recon/pipeline/ledger.hpp"
#include "recon/volume/memory_sink.hpp"

namespace recon {
namespace {

class LockedSink final : public VolumeSink {
 public:
  explicit LockedSink(VolumeSink& next) : next_(&next) {}

  void write(Range slices, std::span<const float> voxels) override {
    const std::scoped_lock lock(mutex_);
    next_->write(slices, voxels);
  }

 private:
  VolumeSink* next_;
  std::mutex mutex_;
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

RunResult reconstruct(const Acquisition& scan, const Crew& crew, VolumeSink& sink,
                      const RunOptions& options) {
  const Stopwatch watch;
  const Assignment& first = crew.own.front();
  const Survey own = options.survey != nullptr
                         ? Survey{}
                         : survey(scan, {options.threads, first.plan->survey_bytes, options.stop});
  const Survey& surveyed = options.survey != nullptr ? *options.survey : own;
  const double survey_seconds = watch.seconds();
  if (options.warn) std::ranges::for_each(survey_warnings(surveyed, scan), options.warn);

  Ledger ledger(portions_of(first.setup->grid.size[2], crew.portion_depth), crew.kinds, options);
  LockedSink shared_sink(sink);
  FirstFailure workers(options.stop);
  const auto work = [&](Index worker) {
    Assignment assignment = crew.own[worker];
    assignment.survey = &surveyed;
    assignment.poison = options.poison;
    ledger.finish(worker, stream_slabs(assignment, ledger.supply_for(worker), shared_sink, workers.stop()));
  };
  {
    std::vector<std::jthread> threads;
    workers.guard([&] {
      for (Index worker = 1; worker < std::ssize(crew.own); ++worker)
        threads.emplace_back([&, worker] { workers.guard([&] { work(worker); }); });
      if (crew.direct_others)
        threads.emplace_back(
            [&] { workers.guard([&] { crew.direct_others(surveyed, ledger, workers.stop()); }); });
      work(0);
    });
  }
  workers.rethrow();
  RunResult result = ledger.result(scan, surveyed);
  result.seconds.survey = survey_seconds;
  return result;
}

RunResult reconstruct(const Acquisition& scan, const FdkSetup& setup, const Plan& plan,
                      const Backend& backend, VolumeSink& sink, const RunOptions& options) {
  const Assignment all{&scan, &setup, nullptr, &plan, &backend, options.threads, {}};
  return reconstruct(scan, {{all}, {backend.kind()}, setup.grid.size[2], {}}, sink, options);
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
