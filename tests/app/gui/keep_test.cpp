#include <QAbstractSpinBox>
#include <QAction>
#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QDockWidget>
#include <QLineEdit>
#include <QSpinBox>
#include <csignal>
#include <nlohmann/json.hpp>

#include "io/scan/scan_file.hpp"
#include "tests/app/gui/driver.hpp"

namespace recon::test {
namespace {

TEST_F(App, TheExportIsTheFileThatTheCopiedCommandMakes) {
  fs::remove(scan / "scan.toml");
  fs::rename(scan, folder / "it's a $can");
  drop(folder / "it's a $can");
  wait_for_rest();
  for (const auto& [field, value] : {std::pair{"geometry.source_to_axis_mm", "20.1"},
                                     {"geometry.source_to_detector_mm", "40"},
                                     {"geometry.pixel_mm", "0.5"},
                                     {"Arc", "359.9"},
                                     {"projections.dark", ""}}) {
    type(field, value);
  }
  reconstruct();
  answer_with_button("Export");
  answer_with_file(folder / "exported");
  press("Ctrl+E");
  wait_for_rest();

  press("Ctrl+Shift+C");
  const std::string command = QApplication::clipboard()->text().toStdString();
  const Outcome batch =
      Process({"sh", "-c", fmt::format("cd {} && {}", folder.path().string(), command)}).wait();
  ASSERT_EQ(batch.status, 0) << command << batch.err;
  EXPECT_THAT(batch.out, HasSubstr(workspace().runs.records().back().provenance.hash));
  EXPECT_TRUE(read_file(folder / "exported.nrrd") == read_file(folder / "volume.nrrd"));
}

TEST_F(App, ACroppedCompressedExportStaysInItsPlace) {
  open_scan();
  reconstruct();
  on_dialog([](QWidget& dialog) {
    for (const auto& [name, value] : {std::pair{"First x", "10"}, {"Last y", "20"}, {"First z", "5"}}) {
      auto* box = dialog.findChild<QSpinBox*>(name);
      box->selectAll();
      QTest::keyClicks(box, value);
    }
    auto* compress = dialog.findChild<QCheckBox*>("Compress");
    QTest::mouseClick(compress, Qt::LeftButton, {}, {6, 8});
    EXPECT_TRUE(compress->isChecked());
  });
  answer_with_button("Export");
  answer_with_file(folder / "part.nrrd");
  press("Ctrl+E");
  wait_for_rest();

  EXPECT_THAT(read_file(folder / "part.nrrd"), HasSubstr("encoding: gzip"));
  const app::OpenVolume& whole = *workspace().viewer.volume();
  const VolumeGrid part = io::open_image_file(folder / "part.nrrd")->layout().volume_grid();
  EXPECT_THAT(part.size, ElementsAre(29, 21, 27));
  EXPECT_TRUE(near(part.origin(), whole.grid().position(10, 0, 5)));
  EXPECT_EQ(read_volume(folder / "part.nrrd")[(9 * 21 + 15) * 29 + 4],
            whole.reduced()[(14 * 39 + 15) * 39 + 14]);
}

TEST_F(App, AsksBeforeLosingSettings) {
  open_scan();
  type("geometry.axis_column_px", "21");
  answer_with_button("Cancel");
  press("Ctrl+Q");
  EXPECT_TRUE(window->isVisible());
  answer_with_button("Save");
  press("Ctrl+Q");
  EXPECT_FALSE(window->isVisible());
  EXPECT_THAT(read_file(scan / "scan.toml"), HasSubstr("axis_column_px = 21"));
}

TEST_F(App, AScanFileSavedElsewhereStillFindsItsImages) {
  open_scan();
  reconstruct();
  answer_with_file(folder / "tuned.toml");
  press("Ctrl+Shift+S");
  wait_for_preview();
  EXPECT_EQ(io::load_settings(folder / "tuned.toml").projections.files.pattern, "scan/view_*.tif");
  EXPECT_EQ(workspace().runs.records().size(), 1);

  type("geometry.pixel_mm", "0.51");
  press("Ctrl+S");
  EXPECT_EQ(io::load_settings(folder / "tuned.toml").geometry.pixel_mm, (std::array{0.51, 0.51}));
  EXPECT_EQ(io::load_settings(scan).geometry.pixel_mm, (std::array{0.5, 0.5}));
}

TEST_F(App, TheViewsKeepTheirPlacesFromStartToStart) {
  const auto places = [&] {
    open_scan();
    reconstruct();
    std::vector<QRect> found;
    for (const char* name : {"Slice xy", "Slice xz", "Slice yz", "3D view"})
      found.push_back(find(name).geometry());
    press("Ctrl+Q");
    launch();
    return found;
  };
  const std::vector<QRect> first = places();
  EXPECT_EQ(places(), first);
}

TEST_F(App, AClosedArcIsUndoneAndOpenedAgainAsItWasSet) {
  open_scan();
  const auto closed = [&] {
    wait_for_preview();
    return find<QCheckBox>("Closed arc").isChecked();
  };
  type("Arc", "240");
  type("geometry.axis_tilt_deg", "0.1");
  click("Closed arc");
  press("Ctrl+Z");
  EXPECT_FALSE(closed());
  press("Ctrl+Y");
  press("Ctrl+S");
  press("Ctrl+W");
  open_scan();
  EXPECT_TRUE(closed());
  EXPECT_EQ(find<QAbstractSpinBox>("Arc").text(), "240");
}

TEST_F(App, TheWheelAndUndoAreNotTakenByAField) {
  open_scan();
  QWidget& filter = find("reconstruction.filter");
  QTest::wheelEvent(window->windowHandle(), filter.mapTo(window.get(), filter.rect().center()), {0, -120});
  EXPECT_FALSE(workspace().document.modified());

  type("projections.files", "view_00*.tif");
  EXPECT_TRUE(workspace().document.modified());
  press("Ctrl+Z");
  EXPECT_FALSE(workspace().document.modified());
  EXPECT_EQ(find<QLineEdit>("projections.files").text(), "view_*.tif");
}

TEST_F(App, RemembersTheLayoutAndTheTheme) {
  open_scan();
  const auto choose_theme = [&](const char* name) {
    for (QAction* action : window->findChildren<QAction*>()) {
      if (action->text() == name) action->trigger();
    }
    return screenshot("Settings panel").pixelColor(2, 200).lightness();
  };
  EXPECT_GT(choose_theme("&Light"), 200);
  EXPECT_LT(choose_theme("&Dark"), 60);
  window->resizeDocks({&find<QDockWidget>("Settings panel")}, {420}, Qt::Horizontal);
  wait_for("the panel", [&] { return find("Settings panel").width() == 420; });
  press("Ctrl+Q");
  launch();
  open_scan();
  EXPECT_EQ(find("Settings panel").width(), 420);
}

TEST(AppProgram, SaysWhatIsMissingAndPointsToBatchMode) {
  for (const char* display : {"DISPLAY=", "DISPLAY=:no"}) {
    const Outcome ended = Process({"env", "-u", "WAYLAND_DISPLAY", display, recon_program()}).wait();
    EXPECT_EQ(ended.status, 2);
    EXPECT_THAT(ended.err, AllOf(HasSubstr("display"), HasSubstr("--batch")));
  }
  const Scratch home;
  Process app(
      {"env", "QT_XCB_GL_INTEGRATION=none", "XDG_CONFIG_HOME=" + home.path().string(), recon_program()});
  ASSERT_TRUE(app.wait_for_error_text("--batch"));
  app.signal(SIGTERM);
  const Outcome ended = app.wait();
  EXPECT_EQ(ended.status, 128 + SIGTERM);
  EXPECT_THAT(ended.err, HasSubstr("no usable OpenGL"));
}

TEST_F(App, AFigureReplacesNoInputAndNothingElseUnasked) {
  open_scan();
  const std::string before = read_file(scan / "view_0000.tif");
  fs::create_symlink(scan / "view_0000.tif", folder / "view.png");
  answer_with_button("Save");
  answer_with_file(folder / "view.png");
  press("Ctrl+Shift+P");
  EXPECT_THAT(words("Error"), HasSubstr("view.png"));
  EXPECT_TRUE(read_file(scan / "view_0000.tif") == before);

  answer_with_button("Save");
  answer_with_file(folder.write("mine.png", "mine"));
  expect_question("mine.png", QMessageBox::No);
  press("Ctrl+Shift+P");
  EXPECT_EQ(read_file(folder / "mine.png"), "mine");
}

TEST_F(App, AScanFileThatAnotherProgramChangedIsNotReplacedUnasked) {
  open_scan();
  type("geometry.axis_column_px", "21");
  const std::string edited = read_file(scan / "scan.toml") + "# measured by hand\n";
  folder.write("scan/scan.toml", edited);
  expect_question("Another program", QMessageBox::No);
  press("Ctrl+S");
  EXPECT_EQ(read_file(scan / "scan.toml"), edited);
  EXPECT_TRUE(window->isWindowModified());
}

}  // namespace
}  // namespace recon::test
