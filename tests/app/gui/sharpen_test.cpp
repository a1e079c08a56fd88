#include <QComboBox>
#include <QSlider>
#include <nlohmann/json.hpp>

#include "app/gui/widgets/plot.hpp"
#include "tests/app/gui/driver.hpp"

namespace recon::test {
namespace {

TEST_F(App, FindAxisSetsItAndOffersTheOtherDirection) {
  open_scan();
  const auto geometry = [&](const char* key) { return workspace().document.settings()["geometry"][key]; };
  type("geometry.axis_column_px", "23");
  choose("Sample turns", "anticlockwise");
  wait_for_preview();
  click("Find axis");
  click("corrections.drift");
  wait_for("the axis", [&] { return !words("Axis found").empty(); });
  EXPECT_NEAR(geometry("axis_column_px"), 19.5, 0.15);
  EXPECT_THAT(words("Axis found"), AllOf(HasSubstr("±"), HasSubstr("other direction")));

  click("Turn the other way");
  EXPECT_EQ(geometry("angle_step_deg"), 10);
  workspace().history.undo();
  EXPECT_EQ(geometry("angle_step_deg"), -10);
}

TEST_F(App, AnAutoIsMeasuredForThePreviewAsForTheRun) {
  open_scan();
  type("geometry.axis_column_px", "auto");
  click("corrections.rings");
  type("corrections.water_per_mm", "0.08");
  wait_for_preview();
  EXPECT_THAT(words("Axis found"), HasSubstr("Axis column 19."));
  const std::vector<float> preview = view("Preview").picture()->values;
  reconstruct();
  const std::vector<float>& made = view("Slice xy").picture()->values;
  ASSERT_EQ(made.size(), preview.size());
  for (std::size_t n = 0; n < made.size(); ++n) ASSERT_NEAR(made[n], preview[n], 0.1);
  EXPECT_THAT(words("Readout"), HasSubstr(" HU"));
}

TEST_F(App, EachCorrectionCanBeSeenBeforeAndAfter) {
  open_scan();
  const std::vector<float> plain = view("Preview").picture()->values;
  EXPECT_FALSE(find("Before and after").isEnabled());
  click("corrections.rings");
  wait_for_preview();
  const std::vector<float> without_rings = view("Preview").picture()->values;
  EXPECT_NE(without_rings, plain);
  find<QSlider>("Beam hardening").setValue(25);
  wait_for_preview();
  EXPECT_EQ(workspace().document.settings()["corrections"]["beam_hardening"], io::Json({0, 1, 0.25}));
  EXPECT_EQ(words("Hardening terms"), "p + 0.25p²");

  for (const auto& [item, expected] :
       {std::pair{"Before Beam hardening", without_rings}, {"Before all corrections", plain}}) {
    choose("Before and after", item);
    wait_for(item, [&] {
      return view("Before").picture() != nullptr && view("Before").picture()->values == expected;
    });
    EXPECT_TRUE(view("Before").isVisible());
  }
  choose("Before and after", "No comparison");
  EXPECT_FALSE(view("Before").isVisible());
}

TEST_F(App, ASweepShowsTheSharpestValueAndCanAdoptIt) {
  open_scan();
  type("geometry.axis_column_px", "18");
  press("Ctrl+3");
  // With only 40 columns, an axis that is a whole pixel off draws arcs as sharp as the true edges.
  type("Sweep from", "19");
  type("Sweep to", "20");
  type("Sweep step", "0.25");
  click("Sweep");
  wait_for("the sweep", [&] { return view("Swept slice").badge() == "Sharpest"; });
  EXPECT_EQ(find<gui::Plot>("Sharpness").series().values.size(), 5);
  click("Use this value");
  EXPECT_EQ(workspace().document.settings()["geometry"]["axis_column_px"], 19.5);

  const std::vector<float> sharpest = view("Swept slice").picture()->values;
  find<QSlider>("Swept value").setValue(0);
  EXPECT_NE(view("Swept slice").picture()->values, sharpest);
  click("corrections.rings");
  wait_for("the notice", [&] { return view("Swept slice").badge().contains("sweep again"); });
  type("Sweep step", "0");
  click("Sweep");
  EXPECT_FALSE(find("Use this value").isEnabled());
}

}  // namespace
}  // namespace recon::test
