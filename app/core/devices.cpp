#include "app/core/devices.hpp"

#include <charconv>
#include <fstream>

#include "gpu/cuda_backend.hpp"
#include "recon/core/memory.hpp"
#include "recon/core/threads.hpp"
#include "recon/cpu/cpu_backend.hpp"

namespace recon::app {
namespace {

namespace fs = std::filesystem;

/// Asks the PCI bus, which answers without a driver.
bool has_nvidia_card(const fs::path& root) {
  const auto first_word = [](const fs::path& file) {
    std::string word;
    std::ifstream(file) >> word;
    return word;
  };
  std::error_code ignored;
  return std::ranges::any_of(
      fs::directory_iterator(root / "sys/bus/pci/devices", ignored), [&](const fs::path& device) {
        return first_word(device / "vendor") == "0x10de" && first_word(device / "class").starts_with("0x03");
      });
}

std::unique_ptr<Backend> best_backend(Warnings& warnings, const fs::path& root) {
  const gpu::Devices gpus = gpu::find_devices();
  for (const gpu::DeviceInfo& device : gpus.found) {
    try {
      return gpu::make_cuda_backend(device.index);
    } catch (const Error& error) {
      warnings.push_back(
          fmt::format("cuda:{} ({}) is not used: {}", device.index, device.model, error.what()));
    }
  }
  if (gpus.found.empty() && has_nvidia_card(root)) {
    warnings.push_back("this machine has an NVIDIA card, but the much slower CPU is used, because " +
                       gpus.problem);
  }
  return make_cpu_backend();
}

Allowance allowance(std::optional<Index> limit, Index free) {
  const Index spare = spare_of(free);
  return limit && *limit <= spare ? Allowance{*limit, true} : Allowance{spare, false};
}

}  // namespace

std::unique_ptr<Backend> choose_backend(std::string_view request, Warnings& warnings, const fs::path& root) {
  if (request == "auto") return best_backend(warnings, root);
  if (request == "cpu") return make_cpu_backend();
  if (request == "cuda") return gpu::make_cuda_backend(0);
  if (constexpr std::string_view kPrefix = "cuda:"; request.starts_with(kPrefix)) {
    int index = -1;
    const auto [end, error] = std::from_chars(request.begin() + kPrefix.size(), request.end(), index);
    if (index >= 0 && end == request.end()) return gpu::make_cuda_backend(index);
  }
  throw InputError("--device takes one of auto, cpu, cuda and cuda:N, not \"{}\". 'recon devices' lists them",
                   request);
}

int Resources::thread_count() const { return threads > 0 ? threads : available_cores(); }

Budget budget_for(const Resources& resources, const Backend& backend) {
  return {.host = allowance(resources.memory_limit, free_host_memory()),
          .device = allowance(
              resources.device_memory_limit ? resources.device_memory_limit : resources.memory_limit,
              backend.free_device_memory()),
          .threads = resources.thread_count()};
}

Budget host_budget(const Resources& resources) { return budget_for(resources, *make_cpu_backend()); }

}  // namespace recon::app
