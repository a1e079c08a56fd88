#include "app/core/team/member.hpp"

#include <fmt/ranges.h>
#include <sched.h>

#include <ranges>
#include <set>
#include <thread>

#include "io/mpi/launch.hpp"

namespace recon::app {
namespace {

std::vector<int> allowed_cores() {
  constexpr int kMostCores = 8192;
  std::vector<cpu_set_t> mask(kMostCores / CPU_SETSIZE);
  const std::size_t bytes = mask.size() * sizeof(cpu_set_t);
  if (sched_getaffinity(0, bytes, mask.data()) != 0) return {0};
  std::vector<int> cores;
  for (int core = 0; core < kMostCores; ++core) {
    if (CPU_ISSET_S(core, bytes, mask.data())) cores.push_back(core);
  }
  return cores;
}

template <class Field>
std::set<Field> distinct(std::span<const Member> all, Field Member::* field) {
  const auto values = std::views::transform(all, field);
  return {values.begin(), values.end()};
}

/// mpirun binds each of one or two ranks to a single core, unless it is told otherwise.
bool is_confined(const Member& member, std::span<const Member> all) {
  constexpr Index kThreadsOfACore = 2;
  const Index cores = std::ssize(member.cores);
  return member.threads_asked == 0 && cores <= kThreadsOfACore &&
         2 * cores * std::ranges::count(all, member.node, &Member::node) <= member.cores_of_node;
}

}  // namespace

Member Member::of(const Backend& backend, const Resources& resources, int rank) {
  return {.rank = rank,
          .node = mpi::node_name(),
          .device = backend.name(),
          .kind = backend.kind(),
          .card = backend.card(),
          .granule = backend.slab_granule(),
          .alignment = backend.slab_alignment(),
          .cores = allowed_cores(),
          .cores_of_node = static_cast<int>(std::thread::hardware_concurrency()),
          .threads_asked = resources.threads};
}

Share share_of(const Member& member, std::span<const Member> all) {
  Share share{1, {0, 0}, {0, 0}};
  Index on_its_cores = 0;
  for (const Member& other : all) {
    if (other.node != member.node) continue;
    const auto count_in = [&](Sharers& sharers) {
      sharers.in_process += other.rank == member.rank ? 1 : 0;
      ++sharers.in_all;
    };
    count_in(share.host);
    if (other.card == member.card) count_in(share.device);
    if (std::ranges::find_first_of(other.cores, member.cores) != other.cores.end()) ++on_its_cores;
  }
  const Index threads = member.threads_asked > 0 ? member.threads_asked / share.host.in_process
                                                 : ceil_div(std::ssize(member.cores), on_its_cores);
  share.threads = static_cast<int>(std::max<Index>(threads, 1));
  return share;
}

std::string describe_devices(std::span<const Member> all) {
  const std::string kinds = describe_kinds(all);
  if (all.back().rank == 0)
    return fmt::format("{} ({})", fmt::join(std::views::transform(all, &Member::device), ","), kinds);
  const Index nodes = count_nodes(all);
  return fmt::format("{} ({}), in {} ranks on {} node{}", fmt::join(distinct(all, &Member::device), ","),
                     kinds, all.size(), nodes, nodes > 1 ? "s" : "");
}

std::string describe_kinds(std::span<const Member> all) {
  if (distinct(all, &Member::kind).size() == 1) return all.front().kind;
  std::vector<std::string> runs;
  for (auto first = all.begin(); first != all.end();) {
    const auto end =
        std::find_if(first, all.end(), [&](const Member& each) { return each.kind != first->kind; });
    runs.push_back(fmt::format("{} x {}", end - first, first->kind));
    first = end;
  }
  return fmt::format("{}", fmt::join(runs, " + "));
}

Index count_nodes(std::span<const Member> all) { return std::ssize(distinct(all, &Member::node)); }

Warnings team_warnings(std::span<const Member> all) {
  Warnings warnings;
  if (distinct(all, &Member::kind).size() > 1) {
    warnings.push_back(fmt::format(
        "the devices are of mixed kinds ({}). Each kind gets fixed slabs, so the slowest sets the pace, and "
        "only the same kinds in the same order give this hash again",
        describe_kinds(all)));
  }
  const auto confined =
      std::ranges::find_if(all, [&](const Member& member) { return is_confined(member, all); });
  if (all.back().rank > 0 && confined != all.end()) {
    warnings.push_back(fmt::format(
        "rank {} may use only {} of the {} cores of {}. Give mpirun --bind-to none, or srun --cpus-per-task",
        confined->rank, confined->cores.size(), confined->cores_of_node, confined->node));
  }
  return warnings;
}

}  // namespace recon::app
