#include "app/gui/widgets/plot.hpp"
#include "tests/app/gui/driver.hpp"

namespace recon::test {
namespace {

TEST_F(App, IterationsCanBeWatchedStoppedAndKept) {
  open_scan();
  EXPECT_FALSE(find("reconstruction.iterations").isVisible());
  choose("reconstruction.method", "sirt");
  type("reconstruction.iterations", "100000");
  click("Reconstruct");
  const auto& plot = find<gui::Plot>("Residual");
  wait_for("the iterations",
           [&] { return plot.series().values.size() > 5 && view("Current slice").picture() != nullptr; });
  EXPECT_LT(plot.series().values.back(), plot.series().values.front());
  EXPECT_GT(grey_at("Current slice", 0.5, -0.1), grey_at("Current slice", 0.95, 0.95) + 30);
  click("Stop and keep");
  wait_for_rest();
  ASSERT_NE(workspace().viewer.volume(), nullptr);

  click("Check");
  wait_for_rest();
  const auto& runs = workspace().runs.records();
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[0].provenance.hash, runs[1].provenance.hash);
}

TEST_F(App, AHelixHasAPreviewAndAVolume) {
  const fs::path helix = folder / "helix";
  ASSERT_EQ(recon({"simulate", "-o", helix, "--phantom", "rod", "--views", "180", "--arc", "1080",
                   "--columns", "48", "--rows", "24", "--set", "geometry.feed_per_turn_mm=7"})
                .status,
            0);
  drop(helix);
  wait_for_preview();
  EXPECT_THAT(words("Summary"), HasSubstr("helix"));
  reconstruct();
  EXPECT_NE(workspace().viewer.volume(), nullptr);
}

}  // namespace
}  // namespace recon::test
