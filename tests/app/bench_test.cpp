#include <nlohmann/json.hpp>

#include "tests/support/backends.hpp"
#include "tests/support/process.hpp"

namespace recon::test {
namespace {

using BenchCommand = OnEachBackend;

TEST_P(BenchCommand, TimesASimulatedScanAndHoldsItToThePhantom) {
  const Outcome done = recon({"bench", "--columns", "64", "--runs", "3", "--json", "--device", GetParam()});
  ASSERT_EQ(done.status, 0) << done.err;
  const io::Json result = io::Json::parse(done.out);
  EXPECT_EQ(result["runs"], 3);
  EXPECT_NEAR(result["updates"].get<double>() / std::pow(64, 4), 0.95, 0.051);
  EXPECT_LT(result["from_phantom"], 0.15);
  const io::Json time = result["seconds"]["backproject"];
  EXPECT_GT(time["min"], 0);
  EXPECT_LE(time["min"], time["median"]);
  EXPECT_LE(time["median"], time["max"]);

  const Outcome wrong = recon({"bench", "--columns", "64", "--arc", "20", "--set",
                               "reconstruction.allow_short_arc=true", "--device", GetParam()});
  EXPECT_EQ(wrong.status, 3);
  EXPECT_THAT(wrong.err, HasSubstr("not the phantom"));
}

TEST_P(BenchCommand, ComputesTheSameVolumeAsABatchRun) {
  const Scratch folder;
  const fs::path scan = folder.small_scan();
  const Outcome bench = recon({"bench", scan, "--runs", "1", "--json", "--device", GetParam()});
  const Outcome batch = recon({"--batch", scan, "-o", folder / "out.nrrd", "--device", GetParam()});
  EXPECT_THAT(batch.out, HasSubstr(io::Json::parse(bench.out)["hash"].get<std::string>()));
}

RECON_ON_EACH_BACKEND(BenchCommand);

}  // namespace
}  // namespace recon::test
