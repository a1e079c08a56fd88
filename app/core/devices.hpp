#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "recon/pipeline/backend.hpp"

namespace recon::app {

/// `request` is "auto", "cpu", "cuda" or "cuda:N". "auto" takes the first GPU that works, else the CPU, and
/// then warns if the machine has an NVIDIA card. `root` is where /sys is found.
std::unique_ptr<Backend> choose_backend(std::string_view request, Warnings& warnings,
                                        const std::filesystem::path& root = "/");

/// One for each worker of a process. `request` may also be "cuda:all", or a list such as "cuda:0,cuda:1".
std::vector<std::unique_ptr<Backend>> choose_backends(std::string_view request, Warnings& warnings);

/// The ranks on a node take turns: through a list, or for "auto", "cuda" and "cuda:all" through all its GPUs.
std::vector<std::string> devices_for_ranks(std::string_view request,
                                           const std::function<Index()>& count_gpus);
/// The same, on this node.
std::vector<std::string> devices_for_ranks(std::string_view request);

std::unique_ptr<Backend> choose_rank_backend(std::string_view request, int rank_on_node, Warnings& warnings);

/// What the user allows a run to take.
struct Resources {
  static constexpr int kMostThreads = 4096;

  int threads = 0;  ///< 0 for all cores
  std::optional<Index> memory_limit;
  std::optional<Index> device_memory_limit;

  [[nodiscard]] int thread_count() const;
};

/// How many workers draw on one memory.
struct Sharers {
  Index in_process = 1;  ///< these share a limit
  Index in_all = 1;      ///< and these what is free
};

/// A worker's part of its machine.
struct Share {
  int threads = 1;
  Sharers host;
  Sharers device;
};

/// The limits, or most of the memory that is free now, whichever is less.
Budget budget_for(const Resources& resources, const Backend& backend, const Share& share);
/// For a worker that is alone.
Budget budget_for(const Resources& resources, const Backend& backend);
/// For work on the CPU.
Budget host_budget(const Resources& resources = {});

}  // namespace recon::app
