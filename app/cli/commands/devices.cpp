#include <nlohmann/json.hpp>

#include "app/cli/commands.hpp"
#include "app/cli/describe.hpp"
#include "app/core/tools/self_test.hpp"
#include "gpu/cuda_device.hpp"
#include "io/system/machine.hpp"

namespace recon::cli {
namespace {

struct Entry {
  std::string name;
  std::string about;
  std::string kind;
  Index free_bytes = 0;
  std::string problem;
  std::optional<app::SelfTest> test;

  [[nodiscard]] bool failed() const { return !problem.empty() || (test && !test->passed()); }
};

Entry examine(std::string name, std::string about, bool test, const std::stop_token& stop) {
  Entry entry;
  entry.name = std::move(name);
  entry.about = std::move(about);
  try {
    Warnings none;
    const std::shared_ptr<const Device> device = app::choose_device(entry.name, none);
    entry.kind = device->kind();
    entry.free_bytes = entry.name == "cpu" ? io::free_host_memory() : device->free_device_memory();
    if (test) entry.test = app::test_device(device, stop);
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    entry.problem = error.what();
  }
  return entry;
}

std::string describe(const Entry& entry) {
  if (!entry.problem.empty()) return labelled(entry.name, "cannot be used: " + entry.problem);
  std::string text = labelled(
      entry.name, fmt::format("{}, {}, {} free", entry.kind, entry.about, format_bytes(entry.free_bytes)));
  if (const auto& test = entry.test) {
    text += labelled(
        "", fmt::format(
                "{}: relative error {:.2g} from the phantom (limit {:g}), {:.2g} from the CPU (limit {:g})",
                test->passed() ? "passed" : "FAILED", test->from_phantom, app::SelfTest::kPhantomLimit,
                test->from_cpu, app::SelfTest::kCpuLimit));
  }
  return text;
}

io::Json entry_json(const Entry& entry) {
  io::Json json{{"name", entry.name},
                {"kind", entry.kind},
                {"free_bytes", entry.free_bytes},
                {"usable", entry.problem.empty()}};
  if (!entry.problem.empty()) json["problem"] = entry.problem;
  if (const auto& test = entry.test) {
    json["test"] = {
        {"passed", test->passed()}, {"from_phantom", test->from_phantom}, {"from_cpu", test->from_cpu}};
  }
  return json;
}

}  // namespace

int run_devices(bool test, bool json, const std::stop_token& stop) {
  const gpu::Devices gpus = gpu::find_devices();
  std::vector entries{examine("cpu", fmt::format("{} cores", available_cores()), test, stop)};
  for (const gpu::DeviceInfo& gpu : gpus.found) {
    entries.push_back(
        examine(fmt::format("cuda:{}", gpu.index), "compute capability " + gpu.capability, test, stop));
  }

  if (json) {
    io::Json document;
    for (const Entry& entry : entries) document["devices"].push_back(entry_json(entry));
    if (!gpus.problem.empty()) document["no_gpu_because"] = gpus.problem;
    fmt::print("{}", io::readable_text(document));
  } else {
    for (const Entry& entry : entries) fmt::print("{}", describe(entry));
    if (!gpus.problem.empty()) fmt::print("{}", labelled("cuda", "none: " + gpus.problem));
  }
  return test && std::ranges::any_of(entries, &Entry::failed) ? kFailure : kDone;
}

}  // namespace recon::cli
