#include <QCheckBox>
#include <QComboBox>
#include <QSpinBox>
#include <csignal>
#include <nlohmann/json.hpp>

#include "app/gui/widgets/plot.hpp"
#include "tests/app/gui/driver.hpp"

namespace recon::test {
namespace {

class AppPreview : public App {
 protected:
  [[nodiscard]] io::Json setting(const char* section, const char* key) const {
    return workspace().document.settings().value(section, io::Json::object()).value(key, io::Json());
  }

  void wait_for_all_three() const {
    wait_for_preview();
    for (const char* name : {"Preview xz", "Preview yz"})
      wait_for(name, [&] { return view(name).picture() != nullptr && view(name).badge().isEmpty(); });
  }
};

TEST_F(AppPreview, TheCropBoxHasHandlesInAllThreeViewsAndInTheExport) {
  open_scan();
  const app::Picture whole = *view("Preview").picture();
  const int uncut = grey_at("Preview", 0.3, -0.3);
  click("Preview Crop");
  wait_for_all_three();
  drag("Preview", {5, 30}, {24, 21});
  wait_for_all_three();
  EXPECT_EQ(view("Preview").frame().size, whole.size);
  EXPECT_LT(grey_at("Preview", 0.3, -0.3), uncut - 20);
  drag("Preview xz", {14.5, 31}, {14.5, 25});
  wait_for_all_three();
  drag("Preview yz", {20.5, 12.5}, {19, 12.5});
  wait_for_all_three();
  EXPECT_EQ(setting("volume", "size"), io::Json({20, 12, 26}));
  EXPECT_TRUE(window->isWindowModified());

  reconstruct();
  EXPECT_NEAR(workspace().viewer.volume()->quick_slice(kPlanes[0], 16).at(7, 8), whole.at(12, 27), 1e-5);
  on_dialog([this](QWidget& dialog) {
    drag("Export xz", {0, 0}, {3, 5});
    EXPECT_EQ(dialog.findChild<QSpinBox*>("First x")->value(), 3);
    EXPECT_EQ(dialog.findChild<QSpinBox*>("First z")->value(), 5);
    dialog.close();
  });
  press("Ctrl+E");
  while (workspace().history.canUndo()) press("Ctrl+Z");
  EXPECT_FALSE(window->isWindowModified());
}

TEST_F(AppPreview, ADraggedLineOrOneClickStraightens) {
  open_scan();
  // These two inserts lie in one level slice once the line between them is level.
  const Vec3 densest = 4.463 * Vec3{-0.35, -0.35, 0.35};
  const Vec3 largest = 4.463 * Vec3{0.45, 0.15, 0.2};
  click("Preview Turn");
  wait_for_all_three();
  drag("Preview xz", {3, 18.5}, {35, 12.5});
  wait_for_all_three();
  const Vec3 up = workspace().document.live()->grid().axes[2];
  EXPECT_NEAR(dot(up, densest), dot(up, largest), 0.03);
  drag("Preview", {5, 10}, {37, 30});
  wait_for_all_three();
  const Vec3 along = workspace().document.live()->grid().axes[0];
  EXPECT_NEAR(dot(along, unit(largest - densest)), 1, 1e-3);

  click("No turn");
  wait_for_all_three();
  click("Straighten");
  wait_for("the turn", [&] { return setting("volume", "turn_deg").is_array(); });
  ASSERT_EQ(recon({"--batch", scan, "-o", folder / "v.nrrd", "--report", folder / "v.json", "--set",
                   "volume.turn_deg=auto"})
                .status,
            0);
  EXPECT_EQ(setting("volume", "turn_deg"), read_json(folder / "v.json")["scan"]["volume"]["turn_deg"]);
}

TEST_F(AppPreview, ItHasAProfileAndChoosesTheExportsRange) {
  open_scan();
  drag("Preview", {0, 12}, {38, 12});
  const gui::Plot::Series& profile = find<gui::Plot>("Preview profile").series();
  EXPECT_NEAR(profile.last_x, 38 * 0.25, 0.05);
  EXPECT_NEAR(std::accumulate(&profile.values.at(10), &profile.values.at(30), 0.0) / 20, 0.8 / 4.463, 0.01);
  EXPECT_FALSE(find<gui::Plot>("Preview Histogram").series().values.empty());

  type("Preview Level", "0.2");
  type("Preview Window", "0.5");
  EXPECT_NEAR(grey_at("Preview", 0.3, -0.3), 256 * (0.8 / 4.463 + 0.05) / 0.5, 8);
  click("Export this range");
  EXPECT_EQ(setting("output", "window"), io::Json({-0.05, 0.45}));
  EXPECT_EQ(setting("output", "type"), "uint16");

  // Dragging a setting's name steps its number.
  const auto labels = find("geometry.axis_column_px").parentWidget()->findChildren<QLabel*>();
  QLabel* name = *std::ranges::find_if(labels, &QLabel::buddy);
  QTest::mousePress(name, Qt::LeftButton, {}, {10, 5});
  QTest::mouseMove(name, {23, 5});
  QTest::mouseRelease(name, Qt::LeftButton);
  EXPECT_NEAR(setting("geometry", "axis_column_px"), 19.8, 1e-9);
}

TEST_F(AppPreview, ImproveShowsEachFindingWithItsSwitch) {
  fs::remove_all(scan);
  ASSERT_EQ(recon({"simulate", "-o", scan, "--phantom", "balls", "--views", "72", "--columns", "48", "--rows",
                   "32", "--rays", "1", "--photons", "2000"})
                .status,
            0);
  open_scan();
  const std::vector<float> plain = view("Preview").picture()->values;
  click("Improve");
  wait_for("the findings", [&] { return words("Improve remarks").ends_with("help:"); });
  EXPECT_TRUE(find<QCheckBox>("Improve Denoise").isChecked());
  wait_for("before",
           [&] { return view("Before").picture() != nullptr && view("Before").picture()->values == plain; });
  wait_for_preview();
  const std::vector<float> improved = view("Preview").picture()->values;
  EXPECT_NE(improved, plain);
  click("Compare Denoise");
  EXPECT_EQ(find<QComboBox>("Before and after").currentText(), "Before Denoise");

  click("Improve Denoise");
  EXPECT_TRUE(setting("corrections", "denoise").is_null());
  press("Ctrl+Z");
  EXPECT_TRUE(find<QCheckBox>("Improve Denoise").isChecked());
  reconstruct();
  const Outcome automatic =
      recon({"--batch", scan, "-o", folder / "auto.nrrd", "--set", "corrections.auto=true"});
  EXPECT_THAT(automatic.out + automatic.err, HasSubstr(workspace().runs.records().at(0).provenance.hash));
}

TEST_F(AppPreview, ACrashOfTheWorkerLeavesTheWindow) {
  const fs::path id = folder / "id";
  const fs::path broken = folder / "broken";
  wrap_program(fmt::format(
      R"([ "$1" = preview-worker ] && {{ [ -e '{}' ] && kill -SEGV $$; echo $$ >'{}'; }}; exec "$recon" "$@")",
      broken.string(), id.string()));
  open_scan();
  const std::string first = read_file(id);
  type("geometry.axis_tilt_deg", "0.1");
  wait_for_preview();
  EXPECT_EQ(read_file(id), first);

  kill(std::stoi(first), SIGKILL);
  type("geometry.axis_tilt_deg", "0");
  wait_for_preview();
  EXPECT_NE(read_file(id), first);

  folder.write("broken", "");
  kill(std::stoi(read_file(id)), SIGKILL);
  type("geometry.axis_tilt_deg", "0.1");
  wait_for("the message", [&] { return view("Preview").picture() == nullptr; });
  fs::remove(broken);
  type("geometry.axis_tilt_deg", "0");
  wait_for_preview();
}

TEST_F(AppPreview, AGrowingScanSharpensAndEndsWithTheOrdinaryHash) {
  const Outcome ordinary = recon({"--batch", scan, "-o", folder / "whole.nrrd"});
  open_scan();
  const std::vector<float> whole = view("Preview").picture()->values;
  const auto name_of = [](int view) { return fmt::format("view_{:04}.tif", view); };
  for (int view = 6; view < 36; ++view) fs::rename(scan / name_of(view), folder / name_of(view));
  drop(scan);
  wait_for_rest();
  type("projections.count", "36");

  double error = INFINITY;
  for (int there = 6; const int views : {6, 14, 35}) {
    for (; there < views; ++there) fs::rename(folder / name_of(there), scan / name_of(there));
    folder.write("scan/" + name_of(views), read_file(folder / name_of(views)).substr(0, 900));
    wait_for("the views so far", [&] {
      const app::Picture* shown = view("Preview").picture();
      return view("Preview").badge() == QString("%1 of 36 views so far").arg(views) &&
             shown->reduction == 1 && relative_l2(shown->values, whole) < 0.8 * error;
    });
    error = relative_l2(view("Preview").picture()->values, whole);
    EXPECT_FALSE(find("Reconstruct").isEnabled());
  }
  EXPECT_LT(error, 0.1);
  fs::rename(folder / name_of(35), scan / name_of(35));
  wait_for_preview();
  reconstruct();
  EXPECT_THAT(ordinary.out + ordinary.err, HasSubstr(workspace().runs.records().at(0).provenance.hash));
}

TEST_F(AppPreview, ATimeSeriesHasASliderHereAndOverItsVolumes) {
  fs::remove_all(scan);
  ASSERT_EQ(recon({"simulate", "-o", scan, "--phantom", "balls", "--views", "72", "--arc", "720", "--columns",
                   "40", "--rows", "32", "--rays", "1"})
                .status,
            0);
  ASSERT_EQ(recon({"--batch", scan, "-o", folder / "frame_%03d.nrrd", "--set", "frames.views=36", "--set",
                   "frames.step=18"})
                .status,
            0);
  drop(folder / "frame_001.nrrd");
  wait_for_rest();
  const app::Window first = workspace().viewer.window();
  QTest::keyClick(&find("Frame"), Qt::Key_End);
  wait_for_rest();
  EXPECT_EQ(workspace().viewer.name(), "frame_002.nrrd");
  EXPECT_EQ(workspace().viewer.window(), first);
  const std::vector<float> last = view("Slice xy").picture()->values;

  click("Open its scan");
  wait_for("the scan", [&] { return workspace().document.is_open(); });
  wait_for_preview();
  EXPECT_LT(relative_l2(view("Preview").picture()->values, last), 1e-5);
  QTest::keyClick(&find("Previewed frame"), Qt::Key_Home);
  wait_for_preview();
  EXPECT_GT(relative_l2(view("Preview").picture()->values, last), 1e-3);
}

TEST_F(App, AnyVolumeOfReconsSaysHowItWasMadeAndReopensItsScan) {
  fs::create_directory(folder / "slices");
  for (const auto& [written, dropped] :
       {std::pair{"v.nii.gz", "v.nii.gz"}, {"slices/s_%04d.dcm", "slices"}}) {
    const Outcome made =
        recon({"--batch", scan, "-o", folder / written, "--set", "reconstruction.filter=hann"});
    drop(folder / dropped);
    wait_for_rest();
    ASSERT_NE(workspace().viewer.volume(), nullptr) << words("Error");
    const std::string hash = workspace().viewer.volume()->file().layout().field("recon_hash");
    EXPECT_THAT(made.out + made.err, HasSubstr(hash));
    EXPECT_THAT(words("Origin"),
                AllOf(HasSubstr("39 × 39 × 32 voxels of 0.25 mm"), HasSubstr("File last changed "),
                      HasSubstr("By recon "), HasSubstr("From /"), HasSubstr(hash)));
    EXPECT_THAT(words("Origin settings"), HasSubstr("Filter: hann"));
  }
  const std::string hash = workspace().viewer.volume()->file().layout().field("recon_hash");
  click("Open its scan");
  wait_for("the scan", [&] { return workspace().document.is_open(); });
  reconstruct();
  EXPECT_EQ(workspace().runs.records().at(0).provenance.hash, hash);
}

TEST_F(App, AVolumesDateComesFromItsReportAndSurvivesCopying) {
  const std::time_t began = std::time(nullptr);
  ASSERT_EQ(recon({"--batch", scan, "-o", folder / "v.nrrd", "--report", folder / "v.json"}).status, 0);
  io::Json report = io::Json::parse(read_file(folder / "v.json"));
  EXPECT_THAT(report["finished_at"].get<std::time_t>(),
              AllOf(testing::Ge(began), testing::Le(std::time(nullptr))));
  report["finished_at"] = 1'000'000'000;
  fs::create_directory(folder / "copied");
  fs::copy(folder / "v.nrrd", folder / "copied");
  for (const char* date : {"Sep 2001", "File last changed"}) {
    folder.write("copied/v.json", report.dump());
    drop(folder / "copied/v.nrrd");
    wait_for_rest();
    EXPECT_THAT(words("Origin"), HasSubstr(date));
    report["hash"] = "another volume's";
  }
}

TEST_F(App, WithoutAPreviewThereIsNothingToCompareOrToExport) {
  fs::remove(scan / "scan.toml");
  drop(scan);
  wait_for_rest();
  press("Ctrl+2");
  wait_for_rest();
  EXPECT_EQ(find<QComboBox>("Before and after").currentText(), "No comparison");
  EXPECT_FALSE(find("Export this range").isEnabled());
  fill_in_geometry();
  wait_for_preview();
  EXPECT_TRUE(find("Export this range").isEnabled());
}

}  // namespace
}  // namespace recon::test
