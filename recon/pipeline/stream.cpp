#include "recon/pipeline/stream.hpp"

#include <thread>

#include "recon/core/first_failure.hpp"
#include "recon/core/stopwatch.hpp"
#include "recon/pipeline/counter.hpp"
#include "recon/projections/row_cache.hpp"

namespace recon {
namespace {

/// This share of the progress stands for computing, and the rest for writing.
constexpr double kComputeShare = 0.9;

/// Passes a device's slabs into the chain, and times that. If the volume has filters, they come first, and
/// the chain finishes the voxels in the device's place.
class ChainSink final : public VolumeSink {
 public:
  ChainSink(VolumeChain& chain, VolumeFilters filters, const VolumeGrid& grid, int threads, Site site)
      : chain_(&chain),
        filters_(std::move(filters)),
        grid_(grid),
        threads_(threads),
        site_(std::move(site)) {}

  [[nodiscard]] Site home() const override { return site_; }
  void begin(Range portion) {
    if (filters_.empty() || std::exchange(portion_, portion) == portion) return;
    run_.reset();
    run_ = std::make_unique<FilterRun>(
        filters_, grid_, portion, threads_.count(), [this](Range slices, std::span<float> voxels) {
          statistics_.merge(chain_->finish(slices, voxels, kUnseenVoxel, threads_));
        });
  }
  void write(Range slices, std::span<const float> voxels) override {
    const Stopwatch watch;
    run_ ? run_->write(slices, voxels) : chain_->deliver(slices, voxels, threads_, site_);
    seconds_ += watch.seconds();
  }
  /// Takes what the device has counted in a slab.
  void count(const Statistics& statistics) {
    if (!run_) statistics_.merge(statistics);
  }
  [[nodiscard]] const Statistics& statistics() const { return statistics_; }
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  VolumeChain* chain_;
  VolumeFilters filters_;
  VolumeGrid grid_;
  Threads threads_;
  Site site_;
  Range portion_;
  Statistics statistics_;
  std::unique_ptr<FilterRun> run_;
  double seconds_ = 0;
};

/// Returns null unless the device is to retrieve the phase.
const PhaseRetrieval* retrieval_of(const StreamJob& job) {
  if (!job.plan->shape.retrieval) return nullptr;
  const PhaseRetrieval* retrieval = job.scan->images().retrieval();
  if (retrieval == nullptr)
    throw Error("a correction after Paganin's has replaced the images, but not in its outline");
  return retrieval;
}

/// Holds the three stages of one run, and the counters by which they hand buffers round.
class Stream {
 public:
  Stream(const StreamJob& job, Schedule& schedule, const std::stop_token& stop)
      : source_(RowCache::of_band(
            (retrieval_of(job) != nullptr ? retrieval_of(job)->before : *job.scan).shared_images(),
            job.plan->kept_rows, job.plan->kept_views)),
        is_resident_(source_->home().if_on(job.worker.device->name()).gpu() != nullptr),
        device_(job.worker.device->name()),
        filters_(job.scan->filters()),
        spec_(job.spec),
        plan_(job.plan),
        threads_(job.worker.threads),
        number_(job.number),
        schedule_(&schedule),
        stages_(stop),
        slabs_((2 * job.scan->outline().halo + 1) * spec_->grid.size[2] + 1),
        portions_(slabs_.size()) {}

  [[nodiscard]] std::stop_token stop() const { return stages_.stop(); }

  [[nodiscard]] const ProjectionSource* resident_views() const {
    return is_resident_ ? source_.get() : nullptr;
  }

  WorkerTotals run(Range first_portion, Backprojector& backprojector, VolumeChain& chain) {
    ChainSink sink(chain, filters_, spec_->grid, threads_,
                   filters_.empty() ? chain.home().if_on(device_) : Site());
    {
      std::jthread reader;
      std::jthread writer;
      stages_.guard([&] {
        reader = std::jthread([&] { stages_.guard([&] { read(first_portion, backprojector); }); });
        writer = std::jthread([&] { stages_.guard([&] { write(backprojector, sink); }); });
        compute(backprojector);
      });
    }
    stages_.rethrow();

    totals_.statistics = sink.statistics();
    totals_.seconds.write = sink.seconds();
    return std::move(totals_);
  }

 private:
  /// Calls `visit` with each piece of the views. The pieces end at multiples of `length`, as the store needs.
  static void for_each_piece(Range views, Index length, const std::function<void(Range)>& visit) {
    for (Index first = views.begin; first < views.end; first = views.aligned_piece(first, length).end)
      visit(views.aligned_piece(first, length));
  }

  /// Waits until the reader has reached this slab. Returns false after the last one.
  bool has_slab(Index index) {
    slabs_known_.wait_for(index + 1, stop());
    return !slabs_[index].slices.empty();
  }

  void read(Range first_portion, Backprojector& backprojector) {
    const Threads threads(source_->info().sequential ? 1 : threads_);
    Index count = 0;
    Index batch = 0;
    for (std::optional portion = first_portion; portion; portion = schedule_->next(number_, stop())) {
      for (Slab slab : plan_->slabs) {
        slab.slices = intersection(slab.slices, FilterRun::needed(filters_, spec_->grid, *portion));
        if (slab.slices.empty()) continue;
        // Whoever makes the neighbouring portion counts the flaws in its rows.
        if (intersection(slab.slices, *portion).empty() && !plan_->keeps_filtered_views) slab.new_rows = {};
        portions_.at(count) = *portion;
        slab.index = count;
        if (plan_->keeps_filtered_views && count > 0)
          slab.loaded = slab.views.without(slabs_[count - 1].views);
        slabs_.at(count++) = slab;
        slabs_known_.increment();
        for_each_piece(slab.loaded, plan_->shape.batch_views, [&](Range views) {
          batches_taken_.wait_for(batch + 1 - backprojector.staging_slots(), stop());
          const Staging staging = backprojector.staging(batch++ % backprojector.staging_slots());
          read_batch(plan_->shape.staged_rows(slab.band.raw), spec_->with_neighbours(views), staging,
                     threads);
          batches_read_.increment();
        });
      }
      // Asking any sooner would take work from others that come free first.
      batches_taken_.wait_for(batch, stop());
    }
    slabs_known_.increment();
  }

  void read_batch(Range rows, Range views, const Staging& staging, const Threads& threads) {
    const Stopwatch watch;
    const Index row_bytes = spec_->detector.columns * pixel_bytes(plan_->shape.pixel_type);
    const Index weights = spec_->upright.size().columns;
    const Index each = ceil_div(rows.size(), plan_->reads_per_view);
    const Index reads = ceil_div(rows.size(), each);
    threads.for_each(views.size() * reads, [&](Index item) {
      throw_if_stopped(stop());
      const Index n = item / reads;
      const Range part = rows.piece(rows.begin + item % reads * each, each);
      const Index first_row = n * rows.size() + part.begin - rows.begin;
      if (!is_resident_)
        source_->read(views.begin + n, part,
                      staging.pixels.subspan(first_row * row_bytes, part.size() * row_bytes));
      if (part.begin == rows.begin)
        spec_->column_weights(views.begin + n, staging.column_weights.subspan(n * weights, weights));
    });
    totals_.seconds.read += watch.seconds();
  }

  void compute(Backprojector& backprojector) {
    const BufferShape& shape = plan_->shape;
    std::vector<VoxelRun> mask;
    Index batch = 0;
    Index slices_before = 0;
    for (Index index = 0; has_slab(index); ++index) {
      const Slab& slab = slabs_[index];
      mask.resize(slab.slices.size() * spec_->grid.size[1]);
      spec_->mask.fill(slab.slices, mask);
      slabs_written_.wait_for(index + 1 - shape.slab_buffers, stop());
      backprojector.begin_slab(slab, mask);
      for_each_piece(slab.views, shape.group_views, [&](Range group) {
        for_each_piece(intersection(group, slab.loaded), shape.batch_views, [&](Range views) {
          batches_read_.wait_for(batch + 1, stop());
          backprojector.filter(slab, views, batch++ % backprojector.staging_slots());
          batches_taken_.increment();
        });
        throw_if_stopped(stop());
        const auto note = [&](double share) { note_computed(slices_before, slab, group, share); };
        backprojector.backproject(slab, group, note);
        note(1);
      });
      backprojector.end_slab(slab);
      slices_before += own_slices(slab);
      slabs_computed_.increment();
    }
  }

  void write(Backprojector& backprojector, ChainSink& sink) {
    for (Index index = 0; has_slab(index); ++index) {
      const Slab& slab = slabs_[index];
      slabs_computed_.wait_for(index + 1, stop());
      sink.begin(portions_[index]);
      sink.count(backprojector.collect(slab, sink));
      slabs_written_.increment();
      totals_.slices += own_slices(slab);
      advance(written_slices_, static_cast<double>(totals_.slices));
    }
  }

  /// The others are made only for the filters.
  [[nodiscard]] Index own_slices(const Slab& slab) const {
    return intersection(slab.slices, portions_[slab.index]).size();
  }

  void note_computed(Index slices_before, const Slab& slab, Range group, double share) {
    const double views =
        static_cast<double>(group.begin - slab.views.begin) + share * static_cast<double>(group.size());
    const double slices =
        static_cast<double>(own_slices(slab)) * views / static_cast<double>(slab.views.size());
    advance(computed_slices_, static_cast<double>(slices_before) + slices);
  }

  void advance(double& slices, double to) {
    const std::scoped_lock lock(mutex_);
    slices = std::max(slices, to);
    schedule_->advance(number_, written_slices_ + kComputeShare * (computed_slices_ - written_slices_));
  }

  WorkerTotals totals_;  // Each stage writes only its own fields.
  std::shared_ptr<const ProjectionSource> source_;
  bool is_resident_;
  std::string device_;
  VolumeFilters filters_;
  const FbpSpec* spec_;
  const Plan* plan_;
  int threads_;
  Index number_;
  Schedule* schedule_;
  FirstFailure stages_;
  std::vector<Slab> slabs_;      // They are in the order in which they are made, and an empty one ends them.
  std::vector<Range> portions_;  // Each slab is made for one of these.
  Counter slabs_known_;
  Counter batches_read_;
  Counter batches_taken_;
  Counter slabs_computed_;
  Counter slabs_written_;

  std::mutex mutex_;  // It guards all below.
  double computed_slices_ = 0;
  double written_slices_ = 0;
};

}  // namespace

WorkerTotals stream_slabs(const StreamJob& job, Schedule& schedule, VolumeChain& chain,
                          const std::stop_token& stop) {
  const std::optional<Range> first_portion = schedule.next(job.number, stop);
  if (!first_portion) return {};
  const Stopwatch watch;
  Stream stream(job, schedule, stop);
  const ValueScale scale = job.scan->filters().empty() ? chain.scale() : ValueScale{.air = kUnseenVoxel};
  const auto backprojector =
      job.worker.device->open({job.spec, &job.scan->calibration(), job.plan->shape, job.worker.threads,
                               job.poison, stream.stop(), scale, retrieval_of(job), stream.resident_views()});
  const double startup = watch.seconds();

  WorkerTotals totals = stream.run(*first_portion, *backprojector, chain);
  BackprojectorTotals own = backprojector->finish();
  own.seconds.startup = startup;
  own.seconds.read = totals.seconds.read;
  own.seconds.write = totals.seconds.write;
  totals.seconds = own.seconds;
  totals.updates = own.updates;
  totals.checksums = std::move(own.checksums);
  totals.tallies = job.scan->images().tallies();
  if (totals.tallies.empty() || job.plan->shape.retrieval) totals.tallies = std::move(own.tallies);
  return totals;
}

}  // namespace recon
