#include "io/system/machine.hpp"

#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace recon::test {
namespace {

TEST(FreeMemory, IsTheLeastOfTheMachinesAndEveryContainersRoom) {
  const Scratch root;
  root.write("proc/meminfo", "MemTotal: 9000 kB\nMemFree: 10 kB\nMemAvailable:    8000 kB\n");
  EXPECT_EQ(io::free_host_memory(root.path()), 8000 * 1024);

  root.write("proc/self/cgroup", "0::/job/step\n");
  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  root.write("sys/fs/cgroup/job/memory.max", "5000000\n");
  root.write("sys/fs/cgroup/job/memory.current", "4000000\n");
  root.write("sys/fs/cgroup/job/memory.stat", "anon 1000000\ninactive_file 2500000\nactive_file 500000\n");
  EXPECT_EQ(io::free_host_memory(root.path()), 4000000);
}

TEST(FreeMemory, KnowsTheOlderContainersToo) {
  const Scratch root;
  root.write("proc/meminfo", "MemAvailable: 8000 kB\n");
  root.write("proc/self/cgroup", "7:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000000\n");
  root.write("sys/fs/cgroup/memory/memory.usage_in_bytes", "1000000\n");
  EXPECT_EQ(io::free_host_memory(root.path()), 2000000);
}

TEST(Bytes, AreShownInTheirUnit) {
  EXPECT_EQ(format_bytes(12), "12 bytes");
  EXPECT_EQ(format_bytes(1536 * kMiB), "1.5 GiB");
  EXPECT_EQ(format_bytes(300 * kMiB), "300 MiB");
}

}  // namespace
}  // namespace recon::test
