#include <malloc.h>
#include <unistd.h>

#include <fstream>

#include "app/core/jobs/batch.hpp"
#include "io/scan/scan_file.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/scratch.hpp"

namespace recon::test {
namespace {

using Endurance = OnEachDevice;

Index entries_in(const fs::path& folder) { return std::distance(fs::directory_iterator(folder), {}); }

/// Returns the resident memory, without what the allocator could give back.
Index resident_bytes() {
  malloc_trim(0);
  Index pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

TEST_P(Endurance, AHundredJobsKeepTheMemoryFlatAndTheHash) {
  const Scratch folder;
  app::Job job;
  job.settings = io::load_settings(
      folder.small_scan(),
      std::vector<std::string>{"volume.size=[64,64,160]", "volume.voxel_mm=0.05", "corrections.rings=true"});
  job.output = folder / "out.nrrd";
  job.report = folder / "out.json";
  job.replace = true;
  const auto run = [&](int n) {
    job.device = n % 2 == 0 ? device().name() : device().name() + "," + device().name();
    app::JobObserver observer;
    return app::run_job(job, observer, {}).result.hash;
  };
  // The first runs fill the libraries' own pools.
  const std::string hash = run(0);
  for (int n = 1; n < 10; ++n) run(n);
  const Index resident = resident_bytes();
  const Index on_device = device().free_device_memory();
  const Index files = entries_in("/proc/self/fd");
  const Index threads = entries_in("/proc/self/task");
  for (int n = 0; n < 100; ++n) ASSERT_EQ(run(n), hash);
  // One volume is 2.5 MiB.
  RecordProperty("resident_growth_kib", static_cast<int>((resident_bytes() - resident) / 1024));
#ifndef RECON_SANITIZED  // The sanitizer holds freed memory back, and finds leaks by itself.
  EXPECT_LT(resident_bytes() - resident, 8 * kMiB);
#endif
  EXPECT_EQ(device().free_device_memory(), on_device);
  EXPECT_EQ(entries_in("/proc/self/fd"), files);
  EXPECT_LE(entries_in("/proc/self/task"), std::max<Index>(threads, Index{2} * available_cores()) + 4);
}

RECON_ON_EACH_DEVICE(Endurance);

}  // namespace
}  // namespace recon::test
