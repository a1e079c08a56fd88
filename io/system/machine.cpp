#include "io/system/machine.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <optional>
#include <sstream>

namespace recon::io {
namespace {

namespace fs = std::filesystem;

/// The number that follows `key` at the start of a line; with no key, the file's first number.
std::optional<Index> read_number(const fs::path& file, std::string_view key = {}) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    Index value = 0;
    if (line.starts_with(key) && std::istringstream(line.substr(key.size())) >> value) return value;
  }
  return std::nullopt;
}

struct CgroupFiles {
  std::string_view mount;
  std::string_view limit;
  std::string_view usage;
  std::string_view stat_prefix;
};

constexpr CgroupFiles kVersion1{"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                                "total_"};
constexpr CgroupFiles kVersion2{"sys/fs/cgroup", "memory.max", "memory.current", ""};

/// Lowers `free` to the room left in `group` and in each group above it.
Index limit_to_cgroup(Index free, const fs::path& root, const CgroupFiles& files, fs::path group) {
  for (;; group = group.parent_path()) {
    const fs::path folder = root / files.mount / group;
    if (const auto limit = read_number(folder / files.limit)) {
      Index used = read_number(folder / files.usage).value_or(0);
      // Cached files count as used, but the kernel drops them on demand.
      for (const char* key : {"inactive_file ", "active_file "}) {
        used -= read_number(folder / "memory.stat", std::string(files.stat_prefix) + key).value_or(0);
      }
      free = std::min(free, *limit - std::max<Index>(used, 0));
    }
    if (group.empty()) return free;
  }
}

}  // namespace

Index free_host_memory(const fs::path& root) {
  const auto available_kib = read_number(root / "proc/meminfo", "MemAvailable:");
  Index free = available_kib ? *available_kib * 1024 : sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE);

  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const auto group = [&] { return fs::path(line.substr(line.find(":/") + 1)).relative_path(); };
    if (line.starts_with("0::/")) free = limit_to_cgroup(free, root, kVersion2, group());
    if (line.find(":memory:/") != std::string::npos) free = limit_to_cgroup(free, root, kVersion1, group());
  }

  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur != RLIM_INFINITY) {
    const Index mapped = read_number(root / "proc/self/status", "VmSize:").value_or(0) * 1024;
    free = std::min(free, static_cast<Index>(address_space.rlim_cur) - mapped);
  }
  return std::max<Index>(free, 0);
}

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

}  // namespace recon::io
