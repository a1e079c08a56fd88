#include "app/core/setup/devices.hpp"

#include "app/core/setup/workers.hpp"

#include "gpu/cuda_device.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/scratch.hpp"

namespace recon::test {
namespace {

TEST(Devices, AutoWarnsOfAnNvidiaCardThatItCannotUse) {
  if (!gpu::find_devices().found.empty()) GTEST_SKIP() << "this machine's GPU works";
  const Scratch root;
  root.write("sys/bus/pci/devices/a/vendor", "0x10de\n");
  root.write("sys/bus/pci/devices/a/class", "0x040300\n");  // This is the card's sound chip.
  Warnings warnings;
  EXPECT_EQ(app::choose_device("auto", warnings, root.path())->name(), "cpu");
  EXPECT_THAT(warnings, IsEmpty());

  root.write("sys/bus/pci/devices/a/class", "0x030200\n");
  EXPECT_EQ(app::choose_device("auto", warnings, root.path())->name(), "cpu");
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("NVIDIA card"), HasSubstr(gpu::find_devices().problem))));
}

TEST(Devices, ANamedOneIsNeverReplacedByAnother) {
  Warnings warnings;
  EXPECT_THAT(error_of<DeviceError>([&] { app::choose_device("cuda:63", warnings); }), HasSubstr("cuda:63"));
  for (const char* name : {"gpu", "cuda:", "cuda:-1", "cuda:0x", "cuda:0,", "cpu,auto", "cuda:0,1"}) {
    EXPECT_THAT(error_of([&] { app::choose_device(name, warnings); }), HasSubstr(name));
  }
}

TEST(Devices, TheRanksOfANodeTakeTurns) {
  const auto devices = [](std::string_view request, Index gpus) {
    return app::devices_for_ranks(request, [=] { return gpus; });
  };
  for (const char* request : {"auto", "cuda", "cuda:all"})
    EXPECT_THAT(devices(request, 2), ElementsAre("cuda:0", "cuda:1"));
  EXPECT_THAT(devices("cuda:3, cuda:1", 4), ElementsAre("cuda:3", "cuda:1"));
  EXPECT_THAT(devices("cpu", 4), ElementsAre("cpu"));
  EXPECT_THAT(devices("auto", 0), ElementsAre("auto"));
  EXPECT_THAT(devices("cuda", 0), ElementsAre("cuda:0"));
  Warnings warnings;
  EXPECT_EQ(app::choose_rank_device("cuda:63,cpu", 3, warnings)->name(), "cpu");
}

TEST(Devices, ALimitAboveTheFreeMemoryDoesNotRaiseTheBudget) {
  Warnings warnings;

  const auto host_allowance = [&](Index limit) {
    return app::make_worker(app::choose_device("cpu", warnings), {0, limit, {}}, {}).host;
  };
  EXPECT_EQ(host_allowance(kMiB).bytes, kMiB);
  EXPECT_LT(host_allowance(Index{1} << 55).bytes, Index{1} << 45);
  EXPECT_FALSE(host_allowance(Index{1} << 55).set_by_user);
}

}  // namespace
}  // namespace recon::test
