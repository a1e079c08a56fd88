#pragma once

// These functions divide the cores and the memory among a job's workers, and describe them for a report.

#include "app/core/setup/devices.hpp"

namespace recon::app {

/// Describes one worker of a job: a device, in some process on some node.
struct WorkerInfo {
  int rank = 0;
  std::string node;
  std::string device;
  DeviceTraits traits;
  std::string card;
  std::vector<int> cores;  ///< Its process may run on these.
  int cores_of_node = 0;
  int threads_asked = 0;  ///< This is for its whole process, and is 0 if the user gave no number.

  static WorkerInfo of(const Device& device, const Resources& resources, int rank = 0);
};

/// Leaves out the ranks that had better rest. Many ranks on the same cores would each filter the same rows
/// for a few thin slabs, so the first of them takes all the cores. A rank that was given --threads never
/// rests.
std::vector<WorkerInfo> without_crowded_ranks(std::span<const WorkerInfo> all);

/// Counts the workers that draw on one memory.
struct Sharers {
  Index in_process = 1;  ///< These share a limit.
  Index in_all = 1;      ///< These share what is free.
};

/// This is a worker's part of its machine.
struct Share {
  int threads = 1;
  Sharers host;
  Sharers device;
};

/// Workers divide the cores that they have in common, and the memory of their node and of their card.
Share share_of(const WorkerInfo& worker, std::span<const WorkerInfo> all);

/// The worker gets its share of the limits, or of most of the memory that is free now, whichever is less.
Worker make_worker(std::shared_ptr<const Device> device, const Resources& resources, const Share& share);

/// Gives a context that has the process's threads and memory, but no workers yet.
Context host_context(const Resources& resources = {}, const std::stop_token& stop = {},
                     Observer* observer = nullptr);

/// Gives the context a worker on each device. Returns their descriptions, followed by `others`, which are the
/// workers of other processes.
std::vector<WorkerInfo> add_workers(Context& context, Devices devices, const Resources& resources,
                                    std::span<const WorkerInfo> others = {});
/// `request` is as --device takes it.
std::vector<WorkerInfo> add_workers(Context& context, std::string_view request, const Resources& resources);

/// Returns text such as "cuda:0,cuda:1 (NVIDIA H200)".
std::string describe_devices(std::span<const WorkerInfo> all);
/// Returns text such as "AVX2 + NVIDIA H200".
std::string describe_kinds(std::span<const WorkerInfo> all);
Index count_nodes(std::span<const WorkerInfo> all);

/// Warns of ranks that their launcher has confined to few cores.
Warnings worker_warnings(std::span<const WorkerInfo> all);

}  // namespace recon::app
