// The panel, the run and the volume on view all speak of the same scan, as it is now.

#include <QAbstractSpinBox>
#include <QComboBox>
#include <QTabWidget>
#include <nlohmann/json.hpp>

#include "tests/app/gui/driver.hpp"

namespace recon::test {
namespace {

class InStep : public App {
 protected:
  /// Of the 36 images, the first 24 stay.
  void hold_back_images() const { move_last_images(scan, folder.path()); }
  void copy_in_the_rest() const { move_last_images(folder.path(), scan); }

  void wait_for_summary(const char* part) const {
    wait_for(part, [&] { return words("Summary").find(part) != std::string::npos; });
  }

  [[nodiscard]] bool volume_is_marked() const {
    return window->findChild<QTabWidget*>()->tabText(3).contains("out of date");
  }

 private:
  static void move_last_images(const fs::path& from, const fs::path& to) {
    for (int view = 24; view < 36; ++view) {
      const std::string name = fmt::format("view_{:04}.tif", view);
      fs::rename(from / name, to / name);
    }
  }
};

TEST_F(InStep, NothingOfOneScanStaysInTheFieldsOfTheNext) {
  fs::copy(scan, folder / "bare");
  fs::remove(folder / "bare/scan.toml");
  open_scan();
  const std::vector<float> expected = view("Preview").picture()->values;
  choose("Sample turns", "anticlockwise");
  click("Closed arc");
  click("More settings");
  type("projections.image_size_px", "40");  // This is one of two numbers, so it is not yet a setting.
  answer_with_button("Discard");
  drop(folder / "bare");
  EXPECT_EQ(words("Summary").find("voxels"), std::string::npos);
  wait_for_rest();
  EXPECT_EQ(find<QComboBox>("Sample turns").currentText(), "as measured");
  EXPECT_EQ(find<QAbstractSpinBox>("projections.image_size_px").text(), "");
  fill_in_geometry();
  press("Ctrl+2");
  wait_for_preview();
  EXPECT_EQ(view("Preview").picture()->values, expected);
}

TEST_F(InStep, ImagesThatComeLaterAreCountedAndPreviewed) {
  open_scan();
  const std::vector<float> whole = view("Preview").picture()->values;
  hold_back_images();
  open_scan();
  EXPECT_THAT(words("Summary"), AllOf(HasSubstr("24 images"), HasSubstr("short scan")));
  copy_in_the_rest();
  wait_for_summary("36 images");
  EXPECT_THAT(words("Summary"), Not(HasSubstr("short scan")));
  wait_for("the whole scan's preview", [&] { return view("Preview").picture()->values == whole; });
  EXPECT_FALSE(window->isWindowModified());

  fs::copy_file(scan / "dark.tif", scan / "view_0000.tif", fs::copy_options::overwrite_existing);
  wait_for("the changed image", [&] { return view("Preview").picture()->values != whole; });
}

TEST_F(InStep, AFlatThatComesLaterIsUsed) {
  fs::remove(scan / "scan.toml");
  fs::rename(scan / "flat.tif", folder / "flat.tif");
  drop(scan);
  wait_for_rest();
  fill_in_geometry();
  fs::rename(folder / "flat.tif", scan / "flat.tif");
  reconstruct();
  EXPECT_EQ(io::Json::parse(workspace().runs.records().at(0).given)["projections"]["flat"], "flat.tif");
}

TEST_F(InStep, ARunWaitsForImagesThatHaveJustComeAndATypedArcHolds) {
  fs::remove(scan / "scan.toml");
  hold_back_images();
  drop(scan);
  wait_for_rest();
  fill_in_geometry();
  copy_in_the_rest();
  reconstruct();
  EXPECT_THAT(words("Summary"), HasSubstr("36 images"));
  EXPECT_EQ(find<QAbstractSpinBox>("Arc").text(), "360");
  EXPECT_EQ(io::Json::parse(workspace().runs.records().at(0).given)["geometry"]["angle_step_deg"], 10);
  EXPECT_FALSE(volume_is_marked());
}

TEST_F(InStep, ARunAndTheQueueWaitForTheAxisThatIsBeingFound) {
  open_scan();
  type("geometry.axis_column_px", "23");
  window->activateWindow();
  ASSERT_TRUE(QTest::qWaitForWindowActive(window.get()));
  click("Find axis");
  click("Reconstruct");
  EXPECT_THAT(words("Activity"), HasSubstr("Waiting for the axis"));
  press("Ctrl+Shift+R");
  wait_for_rest();
  const app::RunRecord& run = workspace().runs.records().at(0);
  EXPECT_NEAR(io::Json::parse(run.given)["geometry"]["axis_column_px"], 19.5, 0.15);
  EXPECT_FALSE(volume_is_marked());
  run_queue();
  EXPECT_EQ(workspace().queue.entries().at(0).hash, run.provenance.hash);
}

TEST_F(InStep, ARunThatWaitsCanBeCancelled) {
  open_scan();
  click("Find axis");
  click("Reconstruct");
  click("Cancel");
  wait_for("the axis", [&] { return !words("Axis found").empty(); });
  wait_for_rest();
  EXPECT_THAT(workspace().runs.records(), ::testing::IsEmpty());
  EXPECT_TRUE(find("Reconstruct").isEnabled());
}

TEST_F(InStep, AVolumeIsOutOfDateWhileTheSettingsOrTheImagesDiffer) {
  open_scan();
  reconstruct();
  EXPECT_FALSE(volume_is_marked());
  choose("reconstruction.filter", "hann");
  EXPECT_TRUE(volume_is_marked());
  EXPECT_THAT(words("Notes"), HasSubstr("Run 1 is out of date. Filter: ram-lak → hann"));
  choose("reconstruction.filter", "ram-lak");
  choose("output.type", "uint16");
  EXPECT_FALSE(volume_is_marked());
  EXPECT_EQ(words("Notes"), "");

  hold_back_images();
  wait_for("the mark", [&] { return volume_is_marked(); });
  EXPECT_THAT(words("Notes"), HasSubstr("files have changed"));
  reconstruct();
  EXPECT_FALSE(volume_is_marked());
}

}  // namespace
}  // namespace recon::test
