#include "recon/core/memory.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <sys/mman.h>
#include <array>

#include <fstream>
#include <memory>
#include <optional>
#include <sstream>

namespace recon {
namespace {

namespace fs = std::filesystem;

/// Returns the number after `key` at the start of a line, or the file's first number if there is no key.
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

std::string format_bytes(Index bytes) {
  constexpr std::array kUnits{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1024 && unit + 1 < kUnits.size(); ++unit) value /= 1024;
  return fmt::format("{:.{}f} {}", value, unit > 0 && value < 100 ? 1 : 0, kUnits[unit]);
}

void prefer_huge_pages(std::span<std::byte> buffer) {
  constexpr std::size_t kHugePage = 2 * kMiB;
  void* start = buffer.data();
  std::size_t bytes = buffer.size();
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr)
    madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace recon
