#include <QLineEdit>
#include <QListWidget>
#include <QSlider>
#include <nlohmann/json.hpp>

#include "app/gui/widgets/plot.hpp"
#include "io/scan/scan_file.hpp"
#include "recon/volume/difference.hpp"
#include "tests/app/gui/driver.hpp"

namespace recon::test {
namespace {

TEST_F(App, TwoClicksShowTheDemosVolume) {
  click("Try the demo");
  reconstruct();
  ASSERT_TRUE(view("Slice xy").isVisible());
  EXPECT_EQ(view("Slice xy").frame().size, (ImageSize{156, 156}));

  press("Ctrl+W");
  auto& recent = find<QListWidget>("Recent");
  ASSERT_EQ(recent.count(), 1);
  QTest::mouseClick(recent.viewport(), Qt::LeftButton, {}, {20, 10});
  wait_for_preview();
  EXPECT_EQ(find<QListWidget>("Runs").count(), 1);
}

TEST_F(App, ABareFolderNeedsFourNumbers) {
  const std::vector<float> expected = [&] {
    open_scan();
    return view("Preview").picture()->values;
  }();
  fs::remove(scan / "scan.toml");
  drop(scan);
  wait_for("a projection",
           [&] { return view("Projection").isVisible() && view("Projection").picture() != nullptr; });
  EXPECT_EQ(workspace().document.settings()["projections"],
            io::Json({{"files", "view_*.tif"}, {"flat", "flat.tif"}, {"dark", "dark.tif"}}));
  for (const char* field :
       {"geometry.source_to_axis_mm", "geometry.source_to_detector_mm", "geometry.pixel_mm", "Arc"}) {
    EXPECT_EQ(find(field).findChild<QLineEdit*>()->placeholderText(), "needed") << field;
  }
  EXPECT_FALSE(find("Reconstruct").isEnabled());

  type("geometry.source_to_axis_mm", "20");
  type("geometry.pixel_mm", "0,5");
  type("Arc", "120");
  type("geometry.source_to_detector_mm", "4o");
  EXPECT_THAT(words("geometry.source_to_detector_mm:problem"), HasSubstr("must be a number"));
  type("geometry.source_to_detector_mm", "4");
  EXPECT_THAT(words("geometry.source_to_detector_mm:problem"), HasSubstr("less than “Source to axis”"));
  type("geometry.source_to_detector_mm", "40");
  EXPECT_THAT(words("Arc:problem"), HasSubstr("180 degrees"));
  type("Arc", "360");
  press("Ctrl+2");
  wait_for_preview();
  EXPECT_EQ(view("Preview").picture()->values, expected);
  wait_for("the memory", [&] { return words("Summary").find("of memory") != std::string::npos; });
  EXPECT_THAT(words("Summary"), HasSubstr("39 × 39 × 32 voxels, 190 KiB on disk"));

  press("Ctrl+S");
  EXPECT_EQ(io::load_settings(scan / "scan.toml").geometry.angle_step_deg, 10);
  EXPECT_FALSE(window->isWindowModified());
}

TEST_F(App, ProjectionsCanBeBrowsedWithTheAxisOverThem) {
  open_scan();
  type("geometry.axis_column_px", "10");
  press("Ctrl+1");
  wait_for("the sinogram",
           [&] { return view("Sinogram").picture() != nullptr && view("Projection").picture() != nullptr; });
  EXPECT_EQ(view("Sinogram").picture()->size, (ImageSize{40, 36}));
  EXPECT_GT(grey_at("Projection", -1, 0.8), grey_at("Projection", 0.1, 0.1) + 100);
  for (const char* name : {"Projection", "Sinogram"}) {
    const QImage shown = screenshot(name);
    int marked = 0;
    for (int y = 0; y < shown.height(); ++y) {
      const QColor colour = shown.pixelColor(static_cast<int>(view(name).to_widget({10, 0}).x()), y);
      marked += colour.red() > colour.blue() + 40 ? 1 : 0;
    }
    EXPECT_GT(marked, shown.height() / 3) << name;
  }

  click("Corrected");
  wait_for("line integrals", [&] { return view("Projection").picture()->at(20, 16) < 5; });
  EXPECT_LT(grey_at("Projection", -1, 0.8) + 100, grey_at("Projection", 0.1, 0.1));
  const QImage sketch = screenshot("Geometry");
  click("Play");
  wait_for("later views", [&] { return find<QSlider>("View").value() > 5; });
  EXPECT_NE(screenshot("Geometry"), sketch);
}

TEST_F(App, ThePreviewIsCoarseThenTheVolumesOwnSlice) {
  drop(scan);
  std::vector<std::string> badges;
  struct Watcher : QObject {
    std::function<void()> look;
    bool eventFilter(QObject* /*watched*/, QEvent* /*event*/) override {
      look();
      return false;
    }
  } watcher;
  watcher.look = [&, preview = &view("Preview")] { badges.push_back(preview->badge().toStdString()); };
  qApp->installEventFilter(&watcher);
  wait_for_preview();
  qApp->removeEventFilter(&watcher);
  EXPECT_THAT(badges, Contains(HasSubstr("Coarse")));
  // The phantom's faint insert is at -x, +y.
  EXPECT_LT(grey_at("Preview", -0.2, 0.5) + 40, grey_at("Preview", -0.2, -0.5));
  EXPECT_LT(grey_at("Preview", -0.2, 0.5) + 40, grey_at("Preview", 0.2, 0.5));

  // Only the last of this burst of edits may show.
  click("geometry.axis_tilt_deg");
  for (int step = 0; step < 20; ++step) press("Up");
  choose("Plane", "xz");
  wait_for_preview();
  const std::vector<float> preview = view("Preview").picture()->values;
  reconstruct();
  EXPECT_LT(relative_l2(preview, view("Slice xz").picture()->values), 1e-5);
  EXPECT_EQ(workspace().document.settings()["geometry"]["axis_tilt_deg"], 1);
}

TEST_F(App, APreviewOutsideTheFieldOfViewIsAir) {
  open_scan();
  type("volume.size", "90");
  choose("Plane", "yz");
  QTest::keyClick(&find("Slice"), Qt::Key_Home);
  wait_for_preview();
  EXPECT_THAT(view("Preview").picture()->values, ::testing::Each(0));
}

TEST_F(App, ListsWhatTheInspectionFoundWithoutAWarning) {
  fs::copy_file(scan / "dark.tif", scan / "view_0001.tif", fs::copy_options::overwrite_existing);
  open_scan();
  type("projections.flat", "");
  wait_for("the finding", [&] { return words("Inspection").find("White level") != std::string::npos; });
  reconstruct();
  EXPECT_THAT(words("Inspection"), HasSubstr("Mended views without beam: view_0001.tif → left out."));
  EXPECT_THAT(words("Notes"), Not(HasSubstr("air")));
}

TEST_F(App, DenoisingShowsBeforeAndAfterAndInTheQuality) {
  open_scan();
  press("Ctrl+7");
  wait_for("the quality", [&] { return !words("Quality").empty(); });
  const auto noise = [&] { return std::stod(words("Quality").substr(words("Quality").find("of ") + 3)); };
  const double before = noise();
  const gui::Plot::Series curve = find<gui::Plot>("Fourier shell correlation").series();
  EXPECT_GT(curve.values.front(), 0.99);
  EXPECT_EQ(curve.limit.size(), curve.values.size());
  click("corrections.denoise");
  wait_for("the change",
           [&] { return words("Quality remarks").find("Before the last change") != std::string::npos; });
  EXPECT_LT(noise(), 0.8 * before);

  press("Ctrl+2");
  wait_for_preview();
  EXPECT_THAT(words("Inspection"), HasSubstr("on, and the noise falls by"));
  choose("Before and after", "Before Denoise");
  wait_for("both slices",
           [&] { return view("Before").picture() != nullptr && view("Before").picture()->reduction == 1; });
  wait_for("the refined slice",
           [&] { return view("Before").picture()->values != view("Preview").picture()->values; });
}

TEST_F(App, OneClickSetsWhatTheProjectionsShow) {
  open_scan();
  type("geometry.axis_column_px", "24");
  wait_for_preview();
  EXPECT_THAT(words("Contradiction"), HasSubstr("“Axis column” is 24, but the projections show 19.5"));
  reconstruct();
  EXPECT_THAT(words("Error"), HasSubstr("the projections show 19.5"));
  EXPECT_TRUE(workspace().runs.records().empty());
  click("Remedy");
  wait_for_preview();
  EXPECT_NEAR(workspace().document.settings()["geometry"]["axis_column_px"], 19.5, 0.1);
  EXPECT_EQ(words("Contradiction"), "");
  reconstruct();
  EXPECT_EQ(workspace().runs.records().size(), 1);
}

TEST_F(App, ShowsTheScansWarningsAndThenTheRuns) {
  take_at_its_word(scan);
  fs::copy_file(scan / "dark.tif", scan / "view_0001.tif", fs::copy_options::overwrite_existing);
  open_scan();
  type("projections.flat", "");
  wait_for("the note", [&] { return words("Notes").find("measured from the air") != std::string::npos; });
  reconstruct();
  EXPECT_THAT(words("Notes"), AllOf(HasSubstr("view_0001.tif"), Not(HasSubstr("from the air"))));
}

TEST_F(App, AFileThatCannotBeOpenedCostsNothing) {
  open_scan();
  drop(folder.write("bad.toml", "[geometry]\naxis_colum_px = 3\n"));
  EXPECT_THAT(words("Error"), HasSubstr("axis_colum_px"));
  drop(folder.write("notes.txt", "no image"));
  EXPECT_THAT(words("Error"), HasSubstr("notes.txt"));
  EXPECT_EQ(workspace().document.source().folder, scan);
}

}  // namespace
}  // namespace recon::test
