#include <csignal>
#include <nlohmann/json.hpp>

#include "recon/volume/difference.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/process.hpp"

namespace recon::test {
namespace {

class IterativeCli : public ::testing::Test {
 protected:
  [[nodiscard]] std::vector<std::string> batch(const std::string& name,
                                               const std::vector<std::string>& more) const {
    std::vector<std::string> words{"--batch",  scan,
                                   "-o",       folder / (name + ".nrrd"),
                                   "--report", folder / (name + ".json"),
                                   "--set",    "reconstruction.method=cgls"};
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  Scratch folder;
  fs::path scan = folder.small_scan();
};

TEST_F(IterativeCli, ASignalKeepsTheResultAndTheReportSaysHowToRepeatIt) {
  std::vector<std::string> words =
      batch("early", {"--set", "reconstruction.iterations=100000", "--progress", "json", "--repeat", "2",
                      "--snapshot", folder / "slice.nrrd"});
  words.insert(words.begin(), recon_program());
  Process process(words);
  ASSERT_TRUE(process.wait_for_error_text(R"("done":3,)"));
  EXPECT_EQ(read_volume(folder / "slice.nrrd").size(), 39 * 39);
  process.signal(SIGUSR1);
  const Outcome outcome = process.wait();
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("of 100000 iterations"));
  const io::Json report = read_json(folder / "early.json");
  EXPECT_EQ(report["iterations"]["done"], report["iterations"]["residuals"].size());
  const std::string count = report["scan"]["reconstruction"]["iterations"].dump();
  ASSERT_EQ(recon(batch("again", {"--set", "reconstruction.iterations=" + count})).status, 0);
  EXPECT_TRUE(read_file(folder / "again.nrrd") == read_file(folder / "early.nrrd"));
}

TEST_F(IterativeCli, SaysWhatCannotBe) {
  EXPECT_THAT(recon(batch("a", {"--resume"})).err, HasSubstr("--resume is for FDK"));
  const std::string helix = "geometry.feed_per_turn_mm=12";
  EXPECT_THAT(recon(batch("a", {"--set", helix, "--set", "reconstruction.start=fdk"})).err,
              HasSubstr("helical"));
  EXPECT_THAT(recon(batch("a", {"--set", helix, "--set", "geometry.axis_column_px=auto"})).err,
              HasSubstr("nearly circular"));
  EXPECT_THAT(folder.names(), ElementsAre("scan"));
  EXPECT_THAT(recon(batch("a", {"--set", "reconstruction.strength=2"})).err, HasSubstr("no effect"));
}

TEST_F(IterativeCli, ProjectsAVolumeIntoImagesThatGiveItBack) {
  ASSERT_EQ(recon(batch("volume", {})).status, 0);
  folder.write(
      "helix.toml",
      "[projections]\ncount = 150\nimage_size_px = [20, 44]\nrotate_deg = 90\nvalues = 'line_integral'\n"
      "[geometry]\nsource_to_axis_mm = 30\nsource_to_detector_mm = 60\npixel_mm = 0.5\nangle_step_deg = "
      "-7\nfeed_per_turn_mm = 4\n");
  const Outcome projected =
      recon({"project", folder / "volume.nrrd", folder / "helix.toml", "-o", folder / "views.tif", "--json"});
  ASSERT_EQ(projected.status, 0) << projected.err;
  EXPECT_EQ(io::Json::parse(projected.out)["columns"], 20);

  const Outcome back = recon({"--batch", folder / "helix.toml", "-o", folder / "back.nrrd", "--set",
                              "projections.files=views.tif", "--set", "volume.size=[39,39,32]", "--set",
                              "reconstruction.method=cgls"});
  ASSERT_EQ(back.status, 0) << back.err;
  EXPECT_LT(relative_l2(read_volume(folder / "back.nrrd"), read_volume(folder / "volume.nrrd")), 0.15);
  EXPECT_THAT(recon({"project", folder / "volume.nrrd", scan, "-o", folder / "volume.nrrd", "--force"}).err,
              HasSubstr("one of the inputs"));
}

}  // namespace
}  // namespace recon::test
