#include "recon/pipeline/slab_task.hpp"

#include <thread>

#include "recon/core/first_failure.hpp"
#include "recon/pipeline/cluster.hpp"
#include "recon/pipeline/stream.hpp"

namespace recon {
namespace {

/// The workers' memory adds up on the host, and on a card that they share.
PlanSummary summarize(const std::vector<Plan>& plans, const Context& context) {
  const Plan& first = plans.front();
  PlanSummary summary{std::ssize(first.slabs),
                      first.shape.slab_depth,
                      first.shape.batch_views,
                      first.keeps_filtered_views,
                      first.kept_views,
                      first.correction_bytes,
                      {}};
  std::map<std::string, Index> on_card;
  for (std::size_t n = 0; n < plans.size(); ++n) {
    summary.memory.host += plans[n].memory.host;
    summary.memory.device =
        std::max(summary.memory.device, on_card[context.workers[n].device->card()] += plans[n].memory.device);
  }
  return summary;
}

/// Each stage's time is that of the busiest worker. The first `own` workers are those of this process.
TaskResult gather(std::span<const WorkerTotals> totals, Index own, const Scan& scan, VolumeChain& chain) {
  TaskResult result;
  result.tallies = scan.images().tallies();
  const bool source_counts = !result.tallies.empty();
  result.tallies.resize(scan.geometry().view_count());
  for (const WorkerTotals& part : totals) {
    // The workers of a process share a source's count, and any of them may have counted a view whole.
    const bool shared = source_counts && &part < totals.data() + own;
    const auto combined = [&](const ViewTally& a, const ViewTally& b) {
      const ViewTally& fuller = a.pixels > b.pixels ? a : b;
      return shared || std::cmp_greater_equal(fuller.pixels, scan.geometry().size.pixels()) ? fuller : a + b;
    };
    chain.add(part.statistics);
    result.checksums.add(part.checksums);
    result.updates += part.updates;
    result.slices_by_worker.push_back(part.slices);
    result.seconds.keep_longer(part.seconds);
    std::ranges::transform(part.tallies, result.tallies, result.tallies.begin(), combined);
  }
  return result;
}

}  // namespace

SlabTask::SlabTask(const Scan& scan, FbpSpec spec, Range slices, const Context& context)
    : spec_(std::move(spec)) {
  std::vector<DeviceTraits> devices;
  devices.reserve(context.workers.size());
  for (const Worker& worker : context.workers) devices.push_back(worker.device->traits());
  if (context.cluster != nullptr) std::ranges::copy(context.cluster->other_devices(), back_inserter(devices));
  workers_ = std::ssize(devices);
  portion_depth_ = portion_depth(spec_.grid.size[2], workers_,
                                 std::ranges::max(devices, {}, &DeviceTraits::slab_granule).slab_granule,
                                 std::ranges::max(devices, {}, &DeviceTraits::slab_alignment).slab_alignment);
  for (Index n = 0; n < std::ssize(context.workers); ++n) {
    plans_.push_back(devices.size() == 1 ? make_plan(scan, spec_, context.worker(n), slices)
                                         : make_shared_plan(scan, spec_, context.worker(n), portion_depth_));
  }
  summary_ = summarize(plans_, context);
}

TaskResult SlabTask::run(const Scan& scan, VolumeChain& chain, const Context& context) const {
  const auto work = [&](Schedule& schedule, const std::stop_token& stop) {
    FirstFailure workers(stop);
    const auto stream = [&](Index n) {
      // Workers that shared one compressed stream would keep winding it back.
      const bool needs_own_reader = n > 0 && scan.images().info().sequential;
      const Scan own = needs_own_reader ? scan.reopened().corrected(context.muted()) : scan;
      const StreamJob job{&own, &spec_, &plans_[n], context.worker(n), n, context.poison};
      schedule.finish(n, stream_slabs(job, schedule, chain, workers.stop()));
    };
    {
      std::vector<std::jthread> threads;
      workers.guard([&] {
        for (Index n = 1; n < std::ssize(plans_); ++n)
          threads.emplace_back([&, n] { workers.guard([&] { stream(n); }); });
        stream(0);
      });
    }
    workers.rethrow();
  };
  LocalSchedule schedule(
      portions_of(spec_.grid.size[2], portion_depth_), workers_,
      [&](Index slice) { return chain.has(slice); }, context);
  if (context.cluster != nullptr) {
    context.cluster->run(schedule, chain, work, context.stop);
  } else {
    work(schedule, context.stop);
  }
  return gather(schedule.totals(), std::ssize(plans_), scan, chain);
}

}  // namespace recon
