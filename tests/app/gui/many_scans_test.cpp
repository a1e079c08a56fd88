#include <QComboBox>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QTreeWidget>
#include <nlohmann/json.hpp>

#include "app/core/runs/find_scans.hpp"
#include "app/gui/preferences.hpp"
#include "app/gui/presets.hpp"
#include "io/scan/scan_file.hpp"
#include "tests/app/gui/driver.hpp"

namespace recon::test {
namespace {

class ManyScans : public App {
 protected:
  ManyScans() { gui::preset_folder().removeRecursively(); }

  /// Writes the small scan, as a Nikon scanner describes it.
  [[nodiscard]] fs::path nikon_scan(const std::string& name) const {
    const fs::path copy = folder / "day" / name;
    copy_bare(copy);
    const io::OpenScan known = io::open_scan(io::load_settings(scan));
    const io::GeometrySettings& g = known.settings.geometry;
    folder.write(
        fs::path("day") / name / (name + ".xtekct"),
        fmt::format(
            "[XTekCT]\nName=view\nSrcToObject={}\nSrcToDetector={}\nDetectorPixelsX={}\nDetectorPixelsY={}\n"
            "DetectorPixelSizeX=0.5\nDetectorPixelSizeY=0.5\nProjections={}\nAngularStep={}\n",
            g.source_to_axis_mm.value_or(0), g.source_to_detector_mm.value_or(0), known.size.columns,
            known.size.rows, known.views, g.angle_step_deg.value_or(0)));
    return copy;
  }

  [[nodiscard]] std::vector<std::string> statuses() const {
    const auto& list = find<QTreeWidget>("Queued scans");
    std::vector<std::string> shown(list.topLevelItemCount());
    for (int n = 0; n < list.topLevelItemCount(); ++n) shown[n] = list.topLevelItem(n)->text(2).toStdString();
    return shown;
  }

  void open_row(int line) const {
    auto& list = find<QTreeWidget>("Queued scans");
    const QPoint at = list.visualItemRect(list.topLevelItem(line)).center();
    QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, at);
    QTest::mouseDClick(list.viewport(), Qt::LeftButton, {}, at);
    QCoreApplication::processEvents();
    wait_for_rest();
  }

  /// Copies only the small scan's images.
  void copy_bare(const fs::path& to) const {
    fs::create_directories(to);
    fs::copy(scan, to);
    fs::remove(to / "scan.toml");
  }

  void pick(const QMenu& menu, const QString& words) const {
    for (QAction* action : menu.actions()) {
      if (action->text().remove('&').startsWith(words)) action->trigger();
    }
    wait_for_rest();
  }

  void save_preset(const QString& name, const std::function<void()>& add_steps = [] {}) {
    on_dialog([name](QWidget& dialog) {
      QTest::keyClicks(dialog.findChild<QLineEdit*>("Preset name"), name);
      QTest::keyClick(&dialog, Qt::Key_Return);
    });
    add_steps();
    pick(dynamic_cast<QMenu&>(*find("Presets").parentWidget()), "Save as a preset");
  }
};

TEST_F(ManyScans, AScannersFolderNeedsNoScanFileAndKeepsItsOwn) {
  const fs::path nikon = nikon_scan("gear");
  const std::string before = read_file(nikon / "gear.xtekct");
  drop(nikon);
  wait_for_preview();
  type("geometry.pixel_mm", "0.501");
  reconstruct();
  ASSERT_EQ(workspace().runs.records().size(), 1);
  EXPECT_NE(workspace().viewer.volume(), nullptr);

  answer_with_file(folder / "gear.toml");
  press("Ctrl+S");
  wait_for_rest();
  EXPECT_EQ(read_file(nikon / "gear.xtekct"), before);
  const Outcome batch =
      recon({"--batch", folder / "gear.toml", "-o", folder / "out.nrrd", "--device", "cpu"});
  EXPECT_THAT(batch.out, HasSubstr(workspace().runs.records().back().provenance.hash));
}

TEST_F(ManyScans, AScannersFilesAreFollowedInWhateverOrderTheyCome) {
  const fs::path nikon = nikon_scan("gear");
  fs::rename(nikon / "gear.xtekct", folder / "gear.xtekct");
  drop(nikon);
  wait_for_rest();
  fill_in_geometry();
  type("geometry.axis_column_px", "17");
  choose("reconstruction.filter", "hann");

  fs::rename(folder / "gear.xtekct", nikon / "gear.xtekct");
  wait_for("the scanner's file", [&] { return workspace().document.source().format == "Nikon"; });
  wait_for_rest();
  type("geometry.pixel_mm", "0.501");
  std::string angles = "Proj Angle(deg)\n";
  for (int view = 0; view < 36; ++view)
    angles += fmt::format("{}: {}\n", view + 1, 10 * view + 0.2 * (view % 2));
  folder.write("day/gear/gear.ang", angles);
  reconstruct();

  EXPECT_THAT(workspace().runs.records().at(0).given, HasSubstr("angles_deg"));
  const Outcome ordinary = recon({"--batch", nikon, "-o", folder / "out.nrrd", "--set",
                                  "reconstruction.filter=hann", "--set", "geometry.pixel_mm=0.501"});
  EXPECT_THAT(ordinary.out, HasSubstr(workspace().runs.records().at(0).provenance.hash));
}

TEST_F(ManyScans, AFolderOfSeveralListsThem) {
  (void)nikon_scan("first");
  const fs::path second = nikon_scan("second");
  on_dialog([](QWidget& dialog) {
    auto* list = dialog.findChild<QListWidget*>("Scans");
    EXPECT_EQ(list->count(), 2);
    QTest::keyClick(list, Qt::Key_Down);
    QTest::keyClick(&dialog, Qt::Key_Return);
  });
  drop(folder / "day");
  wait_for_preview();
  EXPECT_EQ(workspace().document.source().file, second / "second.xtekct");
}

TEST_F(ManyScans, TheQueueSurvivesARestartAndCarriesOnPastABadScan) {
  (void)nikon_scan("a");
  fs::resize_file(nikon_scan("b") / "view_0003.tif", 10);
  (void)nikon_scan("c");
  answer_with_button("Queue all");
  drop(folder / "day");
  launch();
  press("Ctrl+U");
  EXPECT_THAT(statuses(), ElementsAre("waiting", "waiting", "waiting"));
  run_queue();
  launch();
  press("Ctrl+U");
  EXPECT_THAT(statuses(), ElementsAre("done", "failed", "done"));
  EXPECT_THAT(workspace().queue.entries()[1].message, HasSubstr("view_0003.tif"));
  for (const char* name : {"a.nrrd", "a.json", "a.png", "c.nrrd", "summary.csv"})
    EXPECT_TRUE(fs::exists(folder / "volumes" / name)) << name;
  const auto thumbnail = [&](int row) {
    return find<QTreeWidget>("Queued scans").topLevelItem(row)->icon(0).pixmap(99);
  };
  EXPECT_FALSE(thumbnail(0).isNull());
  EXPECT_TRUE(thumbnail(1).isNull());
  click("Clear finished");
  EXPECT_THAT(statuses(), ElementsAre("failed"));

  fs::rename(folder / "day", folder / "yesterday");
  fs::copy(scan, folder / "a");
  workspace().queue.add(folder / "a");
  run_queue();
  EXPECT_TRUE(fs::exists(folder / "volumes/a-2.nrrd"));
}

TEST_F(ManyScans, TheQueueTakesTheScansThatAppearInAWatchedFolderAlsoAfterARestart) {
  fs::create_directories(folder / "day");
  press("Ctrl+U");
  answer_with_file(folder / "day");
  click("Watch a folder");
  ASSERT_TRUE(workspace().queue.is_watching());
  (void)nikon_scan("a");
  wait_for("the first scan", [&] { return statuses() == std::vector<std::string>{"done"}; });

  launch();
  press("Ctrl+U");
  (void)nikon_scan("b");
  wait_for("the second scan", [&] { return statuses() == std::vector<std::string>{"skipped", "done"}; });
  click("Watch a folder");
  EXPECT_EQ(gui::preferences::kWatchedFolder.get(), "");
}

TEST_F(ManyScans, AScanThatWasRunningWaitsAgainAfterARestart) {
  wrap_program(R"([ "$1" = --batch ] && exec sleep 60; exec "$recon" "$@")");
  open_scan();
  press("Ctrl+Shift+R");
  click("Start");
  EXPECT_THAT(statuses(), ElementsAre("running"));
  launch();
  press("Ctrl+U");
  EXPECT_THAT(statuses(), ElementsAre("waiting"));
}

TEST_F(ManyScans, AQueuedScanKeepsItsUnsavedSettings) {
  open_scan();
  type("geometry.axis_column_px", "21");
  reconstruct();
  press("Ctrl+Shift+R");
  run_queue();
  EXPECT_EQ(workspace().queue.entries().at(0).hash, workspace().runs.records().back().provenance.hash);
}

TEST_F(ManyScans, APresetServesTheAppTheQueueAndTheCommandLine) {
  open_scan();
  choose("reconstruction.filter", "hann");
  type("geometry.axis_column_px", "21");
  save_preset("soft");
  const fs::path other = nikon_scan("other");
  const Outcome batch = recon({"--batch", other, "-o", folder / "out.nrrd", "--device", "cpu", "--settings",
                               gui::preset_path("soft").toStdString()});
  ASSERT_EQ(batch.status, 0) << batch.err;

  launch();
  drop(other);
  wait_for_preview();
  Q_EMIT find<QMenu>("Presets").aboutToShow();
  pick(find<QMenu>("Presets"), "soft");
  EXPECT_EQ(workspace().document.settings().at("reconstruction").at("filter"), "hann");
  EXPECT_EQ(workspace().document.settings().at("geometry").at("axis_column_px"), "auto");
  reconstruct();
  EXPECT_THAT(batch.out, HasSubstr(workspace().runs.records().back().provenance.hash));

  workspace().queue.add(other);
  press("Ctrl+U");
  choose("Queue preset", "soft");
  run_queue();
  EXPECT_EQ(workspace().queue.entries().at(0).hash, workspace().runs.records().back().provenance.hash);
}

TEST_F(ManyScans, AFoldersScansAreFoundHoweverTheyAreDescribedOrLaidOut) {
  const fs::path day = folder / "day";
  copy_bare(day / "bare");
  copy_bare(day / "parts/proj");
  fs::create_directory(day / "parts/flats");
  for (int n = 0; n < 20; ++n) fs::copy(scan / "flat.tif", day / fmt::format("parts/flats/{}.tif", n));
  fs::copy(scan, day / "filed");
  const fs::path nikon = nikon_scan("nikon") / "nikon.xtekct";
  fs::create_directory(day / "photos");
  fs::copy(scan / "flat.tif", day / "photos/sample.tif");
  fs::create_directory(day / "volumes");
  ASSERT_EQ(recon({"--batch", scan, "-o", day / "volumes/made.nrrd", "--device", "cpu"}).status, 0);

  EXPECT_THAT(app::find_scans(day), ElementsAre(day / "bare", day / "filed/scan.toml", nikon, day / "parts"));
  for (const char* one : {"bare", "filed", "nikon", "parts", "photos", "absent"})
    EXPECT_THAT(app::find_scans(day / one), ElementsAre(day / one));
}

TEST_F(ManyScans, ABareScanIsQueuedAndSaysWhatItNeeds) {
  (void)nikon_scan("a");
  copy_bare(folder / "day/b");
  answer_with_button("Queue all");
  drop(folder / "day");
  const auto result = [&] {
    return find<QTreeWidget>("Queued scans").topLevelItem(1)->text(3).toStdString();
  };
  ASSERT_THAT(statuses(), ElementsAre("waiting", "waiting"));
  EXPECT_THAT(result(), HasSubstr("Needs its geometry"));
  run_queue();
  EXPECT_THAT(statuses(), ElementsAre("done", "failed"));
  EXPECT_THAT(result(), HasSubstr("Needs its geometry"));

  open_row(1);
  fill_in_geometry();
  press("Ctrl+Shift+R");
  run_queue();
  EXPECT_THAT(statuses(), ElementsAre("done", "done"));
  EXPECT_TRUE(fs::exists(folder / "volumes/b.nrrd"));
}

TEST_F(ManyScans, AFinishedRowOpensWithNothingOfAnotherScan) {
  workspace().queue.add(nikon_scan("gear"));
  open_scan();
  reconstruct();
  reconstruct();
  press("Ctrl+U");
  run_queue();
  type("Level", "7");
  open_row(0);
  EXPECT_EQ(workspace().viewer.volume()->file().path(), folder / "volumes/gear.nrrd");
  EXPECT_THAT(window->windowTitle().toStdString(), ::testing::StartsWith("gear.nrrd"));
  EXPECT_FALSE(find("Settings panel").isVisible());
  EXPECT_EQ(find<QListWidget>("Runs").count(), 0);
  EXPECT_EQ(words("Verdict"), "");
  EXPECT_THAT(words("Origin"), HasSubstr("Hash "));
  EXPECT_LT(workspace().viewer.window().high, 1);
}

TEST_F(ManyScans, TheQueueKeepsTheVolumeOfTheSampleThatWasInTheFolderBefore) {
  workspace().queue.add(scan);
  press("Ctrl+U");
  run_queue();
  const std::string first = read_file(folder / "volumes/scan.nrrd");
  workspace().queue.add(scan);
  run_queue();
  EXPECT_THAT(statuses(), ElementsAre("skipped"));

  fs::copy_file(scan / "dark.tif", scan / "view_0000.tif", fs::copy_options::overwrite_existing);
  workspace().queue.add(scan);
  run_queue();
  EXPECT_THAT(statuses(), ElementsAre("done"));
  EXPECT_TRUE(read_file(folder / "volumes/scan.nrrd") == first);
  EXPECT_EQ(workspace().queue.entries().at(0).job.output, folder / "volumes/scan-2.nrrd");
}

TEST_F(ManyScans, APresetIsNotReplacedUnasked) {
  open_scan();
  save_preset("usual");
  const std::string before = read_file(gui::preset_path("usual").toStdString());
  choose("reconstruction.filter", "hann");
  save_preset("usual", [this] {
    expect_question("usual.toml", QMessageBox::No);
    answer_with_button("Cancel");
  });
  EXPECT_EQ(read_file(gui::preset_path("usual").toStdString()), before);
}

}  // namespace
}  // namespace recon::test
