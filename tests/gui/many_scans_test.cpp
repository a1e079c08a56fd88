#include <QComboBox>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QTreeWidget>
#include <nlohmann/json.hpp>

#include "app/gui/preferences.hpp"
#include "app/gui/presets.hpp"
#include "io/scan/scan_file.hpp"
#include "tests/gui/driver.hpp"

namespace recon::test {
namespace {

class ManyScans : public App {
 protected:
  ManyScans() {
    gui::preferences::kQueueFolder.set((folder / "volumes").c_str());
    gui::preset_folder().removeRecursively();
  }

  /// The small scan, as a Nikon scanner describes it.
  [[nodiscard]] fs::path nikon_scan(const std::string& name) const {
    const fs::path copy = folder / "day" / name;
    fs::create_directories(copy.parent_path());
    fs::copy(scan, copy);
    fs::remove(copy / "scan.toml");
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

  void run_queue() const {
    click("Start");
    wait_for("the queue", [&] { return !workspace().queue.current(); });
  }

  void pick(const QMenu& menu, const QString& words) const {
    for (QAction* action : menu.actions()) {
      if (action->text().remove('&').startsWith(words)) action->trigger();
    }
    wait_for_rest();
  }

  void save_preset(const QString& name) {
    on_dialog([name](QWidget& dialog) {
      QTest::keyClicks(dialog.findChild<QLineEdit*>("Preset name"), name);
      QTest::keyClick(&dialog, Qt::Key_Return);
    });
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
  click("Clear finished");
  EXPECT_THAT(statuses(), ElementsAre("failed"));

  fs::rename(folder / "day", folder / "yesterday");
  fs::copy(scan, folder / "a");
  workspace().queue.add(folder / "a");
  run_queue();
  EXPECT_TRUE(fs::exists(folder / "volumes/a-2.nrrd"));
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

}  // namespace
}  // namespace recon::test
