#include "app/core/setup/devices.hpp"

#include <charconv>
#include <fstream>
#include <ranges>

#include "gpu/cuda_device.hpp"
#include "io/text/text_file.hpp"
#include "recon/core/threads.hpp"
#include "recon/cpu/cpu_device.hpp"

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

std::unique_ptr<Device> best_device(Warnings& warnings, const fs::path& root) {
  const gpu::Devices gpus = gpu::find_devices();
  for (const gpu::DeviceInfo& device : gpus.found) {
    try {
      return gpu::make_cuda_device(device.index);
    } catch (const Error& error) {
      warnings.push_back(
          fmt::format("cuda:{} ({}) is not used: {}", device.index, device.model, error.what()));
    }
  }
  if (gpus.found.empty() && has_nvidia_card(root)) {
    warnings.push_back("this machine has an NVIDIA card, but the much slower CPU is used, because " +
                       gpus.problem);
  }
  return make_cpu_device();
}

constexpr std::string_view kAllGpus = "cuda:all";

/// Returns N for "cuda:N", and a negative number for any other name.
int gpu_index(std::string_view name) {
  constexpr std::string_view kCudaPrefix = "cuda:";
  int index = -1;
  if (!name.starts_with(kCudaPrefix)) return index;
  return std::from_chars(name.begin() + kCudaPrefix.size(), name.end(), index).ptr == name.end() ? index : -1;
}

/// Returns the level that a name of the CPU asks for, and nothing for any other name.
std::optional<SimdLevel> cpu_level(std::string_view name) {
  if (name == "cpu") return simd_levels().back();
  for (const SimdLevel level : {SimdLevel::sse2, SimdLevel::avx2, SimdLevel::avx512}) {
    if (name == device_name(level)) return level;
  }
  return std::nullopt;
}

/// Splits a request into device names. With no GPU, "cuda:all" gives "cuda:0", so that opening it explains
/// why there is none.
std::vector<std::string> names_in(std::string_view request, const std::function<Index()>& count_gpus) {
  std::vector<std::string> names;
  if (request == kAllGpus) {
    const Index gpus = std::max<Index>(count_gpus(), 1);
    for (Index index = 0; index < gpus; ++index) names.push_back(fmt::format("cuda:{}", index));
    return names;
  }
  for (const auto name : std::views::split(request, ','))
    names.emplace_back(io::trimmed({name.begin(), name.end()}));
  const bool single = names.size() == 1 && (request == "auto" || request == "cuda");
  const auto is_device = [](const std::string& name) { return cpu_level(name) || gpu_index(name) >= 0; };
  if (single || (!names.empty() && std::ranges::all_of(names, is_device))) return names;
  throw InputError(
      "--device takes auto, cpu, cpu:sse2, cpu:avx2, cpu:avx512, cuda, cuda:N, cuda:all or a list such as "
      "cuda:0,cuda:1, not \"{}\". 'recon devices' lists them",
      request);
}

Index gpus_here() { return std::ssize(gpu::find_devices().found); }

}  // namespace

std::unique_ptr<Device> choose_device(std::string_view request, Warnings& warnings, const fs::path& root) {
  const std::vector<std::string> names = names_in(request, gpus_here);
  if (names.size() > 1)
    throw InputError("only a reconstruction is shared among devices. Name one, such as {}", names.front());
  if (request == "auto") return best_device(warnings, root);
  if (const std::optional<SimdLevel> level = cpu_level(names.front())) return make_cpu_device(*level);
  return gpu::make_cuda_device(std::max(gpu_index(names.front()), 0));
}

Devices choose_devices(std::string_view request, Warnings& warnings) {
  Devices devices;
  for (const std::string& name : names_in(request, gpus_here))
    devices.push_back(choose_device(name, warnings));
  return devices;
}

std::vector<std::string> devices_for_ranks(std::string_view request,
                                           const std::function<Index()>& count_gpus) {
  const bool any_gpu = request == "cuda" || (request == "auto" && count_gpus() > 0);
  return names_in(any_gpu ? kAllGpus : request, count_gpus);
}

std::vector<std::string> devices_for_ranks(std::string_view request) {
  return devices_for_ranks(request, gpus_here);
}

std::unique_ptr<Device> choose_rank_device(std::string_view request, int rank_on_node, Warnings& warnings) {
  const std::vector<std::string> names = devices_for_ranks(request);
  const std::string& name = names[rank_on_node % names.size()];
  try {
    return choose_device(name, warnings);
  } catch (const DeviceError& error) {
    if (request != "auto") throw;
    warnings.push_back(fmt::format("{} is not used: {}", name, error.what()));
    return choose_device(request, warnings);
  }
}

int Resources::thread_count() const { return threads > 0 ? threads : available_cores(); }

}  // namespace recon::app
