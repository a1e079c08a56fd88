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

/// What the user allows a run to take.
struct Resources {
  int threads = 0;  ///< 0 for all cores
  std::optional<Index> memory_limit;
  std::optional<Index> device_memory_limit;

  [[nodiscard]] int thread_count() const;
};

/// The limits, or most of the memory that is free now, whichever is less.
Budget budget_for(const Resources& resources, const Backend& backend);
/// For work on the CPU.
Budget host_budget(const Resources& resources = {});

}  // namespace recon::app
