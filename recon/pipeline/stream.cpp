#include "recon/pipeline/stream.hpp"

#include <thread>

#include "recon/core/first_failure.hpp"
#include "recon/core/stopwatch.hpp"
#include "recon/corrections/phase_source.hpp"
#include "recon/pipeline/counter.hpp"
#include "recon/projections/kept_source.hpp"

namespace recon {
namespace {

/// The share of the progress that stands for computing; the rest is writing.
constexpr double kComputeShare = 0.9;

/// The three stages of one run, and the counters by which they hand buffers round.
class Stream {
 public:
  Stream(const ProjectionSource& source, const Assignment& assignment, const Supply& supply,
         const std::stop_token& stop)
      : source_(source, assignment.plan->kept_rows, assignment.plan->kept_views),
        setup_(assignment.setup),
        plan_(assignment.plan),
        threads_(assignment.threads),
        supply_(&supply),
        stages_(stop),
        slabs_(setup_->grid.size[2] + 1) {}

  [[nodiscard]] std::stop_token stop() const { return stages_.stop(); }

  WorkTotals run(Range first_portion, Session& session, VolumeSink& sink) {
    HashingSink hashing(setup_->grid, sink, threads_, supply_->written);
    {
      std::jthread reader;
      std::jthread writer;
      stages_.guard([&] {
        reader = std::jthread([&] { stages_.guard([&] { read(first_portion, session); }); });
        writer = std::jthread([&] { stages_.guard([&] { write(session, hashing); }); });
        compute(session);
      });
    }
    stages_.rethrow();
    totals_.all_zero = hashing.all_zero();
    totals_.seconds.write = hashing.seconds();
    return std::move(totals_);
  }

 private:
  [[nodiscard]] Range all_views() const { return {0, setup_->views()}; }

  /// Waits until the reader has come to it. False after the last.
  bool has_slab(Index index) {
    slabs_known_.wait_for(index + 1, stop());
    return !slabs_[index].slices.empty();
  }

  void read(Range first_portion, Session& session) {
    const Threads threads(source_.info().sequential ? 1 : threads_);
    Index count = 0;
    Index batch = 0;
    for (std::optional portion = first_portion; portion; portion = supply_->next(stop())) {
      for (Slab slab : plan_->slabs) {
        slab.slices = intersection(slab.slices, *portion);
        if (slab.slices.empty()) continue;
        slab.index = count;
        if (plan_->keeps_filtered_views()) slab.loads = count == 0;
        slabs_.at(count++) = slab;
        slabs_known_.increment();
        for (Index first = 0; slab.loads && first < setup_->views();
             first += plan_->shape.batch_views, ++batch) {
          batches_taken_.wait_for(batch + 1 - session.staging_slots(), stop());
          const Staging staging = session.staging(batch % session.staging_slots());
          read_batch(slab.band.raw, all_views().piece(first, plan_->shape.batch_views), staging, threads);
          batches_read_.increment();
        }
      }
      // Asking any sooner would take work from others that come free first.
      batches_taken_.wait_for(batch, stop());
    }
    slabs_known_.increment();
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
    totals_.seconds.read += watch.seconds();
  }

  void compute(Session& session) {
    const BufferShape& shape = plan_->shape;
    std::vector<VoxelRun> mask;
    Index batch = 0;
    Index slices_before = 0;
    for (Index index = 0; has_slab(index); ++index) {
      const Slab& slab = slabs_[index];
      mask.resize(slab.slices.size() * setup_->grid.size[1]);
      setup_->mask.fill(slab.slices, mask);
      slabs_written_.wait_for(index + 1 - shape.slab_buffers, stop());
      session.begin_slab(slab, mask);
      for (Index start = 0; start < setup_->views(); start += shape.group_views) {
        const Range group = all_views().piece(start, shape.group_views);
        for (Index first = start; slab.loads && first < group.end; first += shape.batch_views, ++batch) {
          batches_read_.wait_for(batch + 1, stop());
          session.filter(slab, group.piece(first, shape.batch_views), batch % session.staging_slots());
          batches_taken_.increment();
        }
        throw_if_stopped(stop());
        const auto note = [&](double share) { note_computed(slices_before, slab, group, share); };
        session.backproject(slab, group, note);
        note(1);
      }
      session.end_slab(slab);
      slices_before += slab.slices.size();
      slabs_computed_.increment();
    }
  }

  void write(Session& session, VolumeSink& sink) {
    for (Index index = 0; has_slab(index); ++index) {
      const Slab& slab = slabs_[index];
      slabs_computed_.wait_for(index + 1, stop());
      totals_.statistics.merge(session.collect(slab, sink));
      slabs_written_.increment();
      totals_.slices += slab.slices.size();
      advance(written_slices_, static_cast<double>(totals_.slices));
    }
  }

  void note_computed(Index slices_before, const Slab& slab, Range group, double share) {
    const double views = static_cast<double>(group.begin) + share * static_cast<double>(group.size());
    advance(computed_slices_, static_cast<double>(slices_before) + static_cast<double>(slab.slices.size()) *
                                                                       views /
                                                                       static_cast<double>(setup_->views()));
  }

  void advance(double& slices, double to) {
    const std::scoped_lock lock(mutex_);
    slices = std::max(slices, to);
    supply_->advanced(written_slices_ + kComputeShare * (computed_slices_ - written_slices_));
  }

  WorkTotals totals_;  // each stage has its own fields
  KeptSource source_;
  const FdkSetup* setup_;
  const Plan* plan_;
  int threads_;
  const Supply* supply_;
  FirstFailure stages_;
  std::vector<Slab> slabs_;  // in the order in which they are made, and then an empty one
  Counter slabs_known_;
  Counter batches_read_;
  Counter batches_taken_;
  Counter slabs_computed_;
  Counter slabs_written_;

  std::mutex mutex_;  // for all below
  double computed_slices_ = 0;
  double written_slices_ = 0;
};

}  // namespace

WorkTotals stream_slabs(const Assignment& assignment, const Supply& supply, VolumeSink& sink,
                        const std::stop_token& stop) {
  const std::optional<Range> first_portion = supply.next(stop);
  if (!first_portion) return {};
  const Stopwatch watch;
  const Acquisition& scan = *assignment.scan;
  std::optional<PhaseSource> phase;
  if (scan.corrections.paganin > 0) phase.emplace(scan, *assignment.survey);
  const Survey retrieved = phase ? blank_survey(phase->info()) : Survey{};
  Stream stream(phase ? *phase : *scan.projections, assignment, supply, stop);
  const auto session = assignment.backend->open(
      {assignment.setup, phase ? &retrieved : assignment.survey, assignment.plan->shape, assignment.threads,
       assignment.poison, stream.stop(), scan.corrections.value_scale()});
  const double startup = watch.seconds();

  WorkTotals totals = stream.run(*first_portion, *session, sink);
  SessionTotals own = session->finish();
  own.seconds.startup = startup;
  own.seconds.read = totals.seconds.read;
  own.seconds.write = totals.seconds.write;
  totals.seconds = own.seconds;
  totals.updates = own.updates;
  totals.tallies = phase ? phase->tallies() : std::move(own.tallies);
  return totals;
}

}  // namespace recon
