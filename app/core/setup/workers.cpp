#include "app/core/setup/workers.hpp"

#include <fmt/ranges.h>

#include <ranges>
#include <set>
#include <thread>

#include "io/mpi/launch.hpp"
#include "io/system/machine.hpp"

namespace recon::app {
namespace {

MemoryLimit limit_for(std::optional<Index> limit, Index free, Sharers sharers) {
  const Index spare = spare_of(free) / sharers.in_all;
  if (limit && *limit / sharers.in_process <= spare)
    return {*limit / sharers.in_process, true, sharers.in_process};
  return {spare, false, sharers.in_all};
}

template <class Field>
std::set<std::string> distinct(std::span<const WorkerInfo> all, Field field) {
  const auto values = std::views::transform(all, field);
  return {values.begin(), values.end()};
}

/// mpirun binds each of one or two ranks to a single core, unless it is told otherwise.
bool is_confined(const WorkerInfo& worker, std::span<const WorkerInfo> all) {
  constexpr Index kThreadsOfACore = 2;
  const Index cores = std::ssize(worker.cores);
  return worker.threads_asked == 0 && cores <= kThreadsOfACore &&
         2 * cores * std::ranges::count(all, worker.node, &WorkerInfo::node) <= worker.cores_of_node;
}

}  // namespace

WorkerInfo WorkerInfo::of(const Device& device, const Resources& resources, int rank) {
  return {.rank = rank,
          .node = mpi::node_name(),
          .device = device.name(),
          .traits = device.traits(),
          .card = device.card(),

          .cores = io::allowed_cores(),
          .cores_of_node = static_cast<int>(std::thread::hardware_concurrency()),
          .threads_asked = resources.threads};
}

std::vector<WorkerInfo> without_crowded_ranks(std::span<const WorkerInfo> all) {
  constexpr Index kMostRanksOnSameCores = 4;
  const auto is_free = [](const WorkerInfo& worker) {
    return worker.card.empty() && worker.threads_asked == 0;
  };
  std::vector<WorkerInfo> working;
  std::ranges::copy_if(all, back_inserter(working), [&](const WorkerInfo& worker) {
    const auto is_beside = [&](const WorkerInfo& other) {
      return is_free(other) && other.node == worker.node && other.cores == worker.cores;
    };
    return !is_free(worker) || std::ranges::count_if(all, is_beside) <= kMostRanksOnSameCores ||
           std::ranges::find_if(all, is_beside)->rank == worker.rank;
  });
  return working;
}

Share share_of(const WorkerInfo& worker, std::span<const WorkerInfo> all) {
  Share share{1, {0, 0}, {0, 0}};
  Index on_its_cores = 0;
  for (const WorkerInfo& other : all) {
    if (other.node != worker.node) continue;
    const auto count_in = [&](Sharers& sharers) {
      sharers.in_process += other.rank == worker.rank ? 1 : 0;
      ++sharers.in_all;
    };
    count_in(share.host);
    if (other.card == worker.card) count_in(share.device);
    if (std::ranges::find_first_of(other.cores, worker.cores) != other.cores.end()) ++on_its_cores;
  }
  const Index threads = worker.threads_asked > 0 ? worker.threads_asked / share.host.in_process
                                                 : ceil_div(std::ssize(worker.cores), on_its_cores);
  share.threads = static_cast<int>(std::max<Index>(threads, 1));
  return share;
}

Worker make_worker(std::shared_ptr<const Device> device, const Resources& resources, const Share& share) {
  const MemoryLimit gpu =
      limit_for(resources.device_memory_limit ? resources.device_memory_limit : resources.memory_limit,
                device->free_device_memory(), share.device);
  return {std::move(device),
          share.threads,
          limit_for(resources.memory_limit, io::free_host_memory(), share.host),
          gpu,
          {}};
}

Context host_context(const Resources& resources, const std::stop_token& stop, Observer* observer) {
  Context context(observer);
  context.threads = resources.thread_count();
  context.memory = limit_for(resources.memory_limit, io::free_host_memory(), {});
  context.stop = stop;
  return context;
}

std::vector<WorkerInfo> add_workers(Context& context, Devices devices, const Resources& resources,
                                    std::span<const WorkerInfo> others) {
  std::vector<WorkerInfo> all;
  for (const auto& device : devices) all.push_back(WorkerInfo::of(*device, resources));
  std::ranges::copy(others, back_inserter(all));
  for (std::size_t n = 0; n < devices.size(); ++n)
    context.workers.push_back(make_worker(std::move(devices[n]), resources, share_of(all[n], all)));
  context.warn(worker_warnings(all));
  return all;
}

std::vector<WorkerInfo> add_workers(Context& context, std::string_view request, const Resources& resources) {
  Warnings warnings;
  Devices devices = choose_devices(request, warnings);
  context.warn(warnings);
  return add_workers(context, std::move(devices), resources);
}

std::string describe_devices(std::span<const WorkerInfo> all) {
  const std::string kinds = describe_kinds(all);
  if (all.back().rank == 0)
    return fmt::format("{} ({})", fmt::join(std::views::transform(all, &WorkerInfo::device), ","), kinds);
  const Index nodes = count_nodes(all);
  return fmt::format("{} ({}), in {} ranks on {} node{}", fmt::join(distinct(all, &WorkerInfo::device), ","),
                     kinds, all.size(), nodes, nodes > 1 ? "s" : "");
}

std::string describe_kinds(std::span<const WorkerInfo> all) {
  return fmt::format(
      "{}", fmt::join(distinct(all, [](const WorkerInfo& each) { return each.traits.kind; }), " + "));
}

Index count_nodes(std::span<const WorkerInfo> all) { return std::ssize(distinct(all, &WorkerInfo::node)); }

Warnings worker_warnings(std::span<const WorkerInfo> all) {
  Warnings warnings;
  const auto confined =
      std::ranges::find_if(all, [&](const WorkerInfo& worker) { return is_confined(worker, all); });
  if (all.back().rank > 0 && confined != all.end()) {
    warnings.push_back(fmt::format(
        "rank {} may use only {} of the {} cores of {}. Give mpirun --bind-to none, or srun --cpus-per-task",
        confined->rank, confined->cores.size(), confined->cores_of_node, confined->node));
  }
  return warnings;
}

}  // namespace recon::app
