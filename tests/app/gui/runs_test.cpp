#include <QCheckBox>
#include <QComboBox>
#include <QListWidget>
#include <QProgressBar>
#include <nlohmann/json.hpp>

#include "app/gui/preferences.hpp"
#include "app/gui/widgets/plot.hpp"
#include "recon/core/stopwatch.hpp"
#include "tests/app/gui/driver.hpp"

namespace recon::test {
namespace {

class AppRuns : public App {
 protected:
  [[nodiscard]] std::string entry(int line) const {
    return find<QListWidget>("Runs").item(line)->text().toStdString();
  }

  void pick(int line, Qt::KeyboardModifiers keys = {}) const {
    auto& list = find<QListWidget>("Runs");
    QTest::mouseClick(list.viewport(), Qt::LeftButton, keys, list.visualItemRect(list.item(line)).center());
    wait_for_rest();
  }

  [[nodiscard]] std::vector<fs::path> volumes_on_disk() const {
    std::vector<fs::path> names;
    for (const auto& file : fs::recursive_directory_iterator(folder / "work")) {
      if (file.is_regular_file() && file.path().extension() != ".json")
        names.push_back(file.path().filename());
    }
    std::ranges::sort(names);
    return names;
  }
};

TEST_F(AppRuns, AnAlarmStaysInTheList) {
  take_at_its_word(scan);
  open_scan();
  reconstruct();
  fs::copy_file(scan / "view_0001.tif", scan / "view_0000.tif", fs::copy_options::overwrite_existing);
  reconstruct();
  reconstruct();
  EXPECT_EQ(words("Verdict"), "Identical");
  EXPECT_THAT(entry(1), HasSubstr("Alarm: differs from run 1"));
  EXPECT_THAT(entry(2), Not(HasSubstr("Alarm")));

  // A difference of nothing has no colour bar.
  press("Ctrl+5");
  wait_for("the map", [&] { return view("Difference map").picture() != nullptr; });
  const QImage map = screenshot("Difference map");
  EXPECT_EQ(map.pixelColor(map.width() - qRound(gui::kColourBarRoom / 2), map.height() / 2 - 30),
            gui::kCanvas);
}

TEST_F(AppRuns, AnEarlierRunLendsItsSettingsButNotAnothersVolume) {
  open_scan();
  reconstruct();
  choose("reconstruction.filter", "hann");
  reconstruct();
  fs::remove(workspace().runs.records()[0].provenance.volume);
  workspace().runs.reload();
  pick(1);
  EXPECT_EQ(workspace().viewer.volume(), nullptr);
  for (QAction* action : window->findChildren<QAction*>()) {
    if (action->text().contains("selected run's settings")) action->trigger();
  }
  reconstruct();
  EXPECT_EQ(workspace().runs.records()[2].provenance.hash, workspace().runs.records()[0].provenance.hash);
}

TEST_F(AppRuns, EachIsComparedWithTheOneBefore) {
  open_scan();
  reconstruct();
  click("Check");
  wait_for_rest();
  EXPECT_EQ(words("Verdict"), "Identical");
  EXPECT_THAT(words("Verdict details"), HasSubstr("not that their settings are right"));
  EXPECT_EQ(find("Verdict").property("tone"), "");
  EXPECT_THAT(entry(0), AllOf(HasSubstr("Run 2 · cpu"), HasSubstr("the same bits from 2 runs")));

  choose("reconstruction.filter", "shepp");
  reconstruct();
  EXPECT_EQ(words("Verdict"), "Changed with the settings");
  EXPECT_THAT(words("Verdict details"), HasSubstr("voxels differ, by up to"));
  EXPECT_THAT(entry(0), HasSubstr("Filter: ram-lak → shepp-logan"));

  type("volume.voxel_mm", "0.3");
  reconstruct();
  EXPECT_EQ(words("Verdict"), "On another grid");

  pick(3);
  pick(2, Qt::ControlModifier);
  EXPECT_EQ(words("Verdict"), "Identical");
  EXPECT_THAT(words("Readout"), HasSubstr("Run 2"));
  click("Check");  // The check uses that run's settings, not the present ones.
  wait_for_rest();
  EXPECT_EQ(words("Verdict"), "Identical");
}

TEST_F(AppRuns, ADifferenceWithTheSameSettingsIsAnAlarmThatCanBeTraced) {
  take_at_its_word(scan);
  open_scan();
  reconstruct();
  fs::copy_file(scan / "view_0009.tif", scan / "view_0000.tif", fs::copy_options::overwrite_existing);
  reconstruct();
  EXPECT_EQ(words("Verdict"), "Differs, though the settings are the same");
  EXPECT_EQ(find("Verdict").property("tone"), "bad");

  click("Show difference");
  click("Go to the worst voxel");
  const Difference total = workspace().comparer.verdict()->comparison.value_or(app::Comparison{}).total;
  const VoxelIndex worst = total.worst.value_or(VoxelIndex{});
  EXPECT_EQ(workspace().viewer.cursor(), worst);
  const QPointF at(static_cast<double>(worst[0]), static_cast<double>(worst[1]));
  gui::ImageView& map = view("Difference map");
  wait_for("the map", [&] {
    return map.picture() != nullptr && std::abs(map.picture()->at(at.x(), at.y())) > 0.999 * total.max_abs;
  });
  EXPECT_GT(screenshot("Difference map").pixelColor(map.to_widget(at).toPoint()).hsvSaturation(), 100);

  map.setFocus();
  press("+");
  EXPECT_EQ(view("Compared slice").camera().zoom, 1.25);
  auto& plot = find<gui::Plot>("Difference by slice");
  QTest::mouseClick(&plot, Qt::LeftButton, {}, {plot.width() / 4, plot.height() / 2});
  EXPECT_LT(workspace().viewer.cursor()[2], 10);
}

TEST_F(AppRuns, VolumesOnOtherGridsAreResampledAndCanFlicker) {
  open_scan();
  type("volume.voxel_mm", "0.2");
  reconstruct();
  type("volume.voxel_mm", "");
  reconstruct();
  click("Show difference");
  gui::ImageView& map = view("Difference map");
  wait_for("the map", [&] { return map.picture() != nullptr; });
  EXPECT_EQ(map.badge(), "run 2 − run 1, resampled");
  EXPECT_LT(QLineF(map.to_widget({}), view("Compared slice").to_widget({})).length(), 2);
  EXPECT_NEAR(map.picture()->at(24, 13), 0, 0.01);  // The body has 0.18 there.

  const auto brightness = [&] {
    return screenshot("Difference map").pixelColor(map.to_widget({24, 13}).toPoint()).lightness();
  };
  const int usual = brightness();
  type("Difference range", "1e-7");
  EXPECT_GT(brightness(), usual + 50);

  click("Flicker");
  for (const char* side : {"run 1, resampled", "run 2"}) {
    wait_for(side, [&] { return view("Compared slice").badge() == side; });
    EXPECT_NEAR(view("Compared slice").picture()->at(24, 13), 0.8 / 4.463, 0.02);
  }
}

TEST_F(AppRuns, ARunIsNamedPinnedAndDeleted) {
  gui::preferences::kWorkCapGib.set(0);
  open_scan();
  reconstruct();
  on_dialog([](QWidget& dialog) {
    QTest::keyClicks(dialog.findChild<QWidget*>("Run name"), "<b>Best");
    QTest::keyClicks(dialog.findChild<QWidget*>("Run note"), "For the paper");
  });
  answer_with_button("OK");
  click("Name");
  click("Pin");
  EXPECT_FALSE(find("Delete the run").isEnabled());
  reconstruct();
  reconstruct();
  EXPECT_THAT(volumes_on_disk(),
              ElementsAre("run-0001.nrrd", "run-0001.nrrd.notes", "run-0002.nrrd", "run-0003.nrrd"));

  click("Delete the run");
  EXPECT_EQ(workspace().viewer.volume(), nullptr);
  press("Ctrl+Z");
  pick(1);
  click("Delete the run");
  EXPECT_FALSE(window->isWindowModified());
  launch();
  EXPECT_THAT(volumes_on_disk(), ElementsAre("run-0001.nrrd", "run-0001.nrrd.notes", "run-0003.nrrd"));
  open_scan();
  EXPECT_THAT(entry(1), AllOf(HasSubstr("<b>Best · pinned"), HasSubstr("For the paper")));
}

TEST_F(AppRuns, ARunCanBeHeldAgainstAnotherDeviceOrAFile) {
  // This "GPU" is the slowest level of the CPU.
  wrap_program(R"(
if [ "$1" = devices ]; then
  echo '{"devices": [{"name": "cpu", "kind": "a", "usable": true}, {"name": "cuda:0", "kind": "b", "usable": true}]}'
  exit
fi
exec "$recon" "${@/#cuda:0/cpu:sse2}")");
  open_scan();
  reconstruct();
  auto& second = find<QComboBox>("Second pass");
  wait_for("the devices", [&] { return second.findText("against cuda:0") > 0; });
  QTest::keyClick(&second, Qt::Key_End);
  find<QCheckBox>("Only a few slices").click();
  click("Check");
  wait_for_rest();
  EXPECT_THAT(entry(0),
              HasSubstr("the same bits from 2 runs, the later on cpu:sse2 (SSE2), in slices 12 to 19"));
  EXPECT_EQ(words("Verdict"), "Identical");

  ASSERT_EQ(recon({"--batch", scan, "-o", folder / "other.nrrd", "--set", "geometry.axis_tilt_deg=1"}).status,
            0);
  answer_with_file(folder / "other.nrrd");
  click("Compare with a file");
  wait_for_rest();
  EXPECT_THAT(words("Verdict details"), HasSubstr("Axis tilt: 1 → 0"));
}

TEST_F(AppRuns, SeveralGpusCanShareARun) {
  wrap_program(R"(
[ "$1" = devices ] || exec "$recon" "${@/#cuda:all/cpu,cpu}"
printf '{"devices": ['
printf '{"name": "%s", "kind": "a", "usable": true},' cpu cuda:0 cuda:1
echo '{}]}')");
  open_scan();
  auto& devices = find<QComboBox>("Device");
  wait_for("the devices", [&] { return devices.findText("All GPUs") > 0; });
  QTest::keyClick(&devices, Qt::Key_End);
  reconstruct();
  EXPECT_THAT(entry(0), HasSubstr("cpu,cpu"));
}

TEST_F(AppRuns, ACheckWhoseRepeatsDifferKeepsNoVolume) {
  wrap_program(R"(
[[ " $* " == *" --repeat "* ]] || exec "$recon" "$@"
"$recon" "$@"
while [ "$1" != -o ]; do shift; done
rm "$2"
sed -i 's/"identical": true/"identical": false, "differing_runs": [{"run": 2, "differing_voxels": 7, "max_abs": 0.5, "worst_voxel": [1, 2, 3]}]/' "$4"
exit 1)");
  open_scan();
  reconstruct();
  press("Ctrl+K");
  wait_for_rest();
  EXPECT_EQ(words("Verdict"), "Differs, though the settings are the same");
  EXPECT_THAT(words("Verdict details"), HasSubstr("7 voxels"));
  EXPECT_THAT(words("Readout"), HasSubstr("Run 1"));
}

TEST_F(AppRuns, CancelWorksWithinASecondAndKeepsTheLastVolume) {
  open_scan();
  reconstruct();
  type("volume.voxel_mm", "0.012");
  click("Reconstruct");
  wait_for("progress", [&] { return words("Activity").find("left") != std::string::npos; });
  const Stopwatch watch;
  click("Cancel");
  wait_for_rest();
  EXPECT_LT(watch.seconds(), 1);
  EXPECT_EQ(words("Error"), "");
  EXPECT_THAT(volumes_on_disk(), ElementsAre("run-0001.nrrd"));
  EXPECT_THAT(words("Readout"), HasSubstr("Run 1"));
}

TEST_F(AppRuns, AFailureOrACrashIsAMessageThatTheSettingsAndTheVolumeSurvive) {
  take_at_its_word(scan);
  wrap_program(fmt::format(R"([ -e '{}' ] && [ "$1" = --batch ] && kill -SEGV $$; exec "$recon" "$@")",
                           (folder / "crash").string()));
  open_scan();
  reconstruct();
  type("geometry.axis_tilt_deg", "0.4");
  const std::vector<float> shown = view("Slice xy").picture()->values;

  fs::resize_file(scan / "view_0020.tif", 900);
  reconstruct();
  EXPECT_THAT(words("Error"), HasSubstr("view_0020.tif"));
  folder.write("crash", "");
  reconstruct();
  EXPECT_THAT(words("Error"), HasSubstr("crashed"));
  click("Dismiss");

  EXPECT_EQ(workspace().document.settings()["geometry"]["axis_tilt_deg"], 0.4);
  EXPECT_EQ(view("Slice xy").picture()->values, shown);
  EXPECT_GT(grey_at("Slice xy", 0.3, -0.3), 80);
  EXPECT_TRUE(find("Reconstruct").isEnabled());
}

TEST_F(AppRuns, PastTheCapOlderOnesKeepOnlyTheirHashAndSettings) {
  gui::preferences::kWorkCapGib.set(1e-6);
  folder.write("work/other/run-0001.nrrd", "not the app's, since it has no report");
  open_scan();
  for (int run = 0; run < 3; ++run) reconstruct();
  EXPECT_THAT(volumes_on_disk(), ElementsAre("run-0001.nrrd", "run-0002.nrrd", "run-0003.nrrd"));
  EXPECT_THAT(entry(2), HasSubstr("no longer kept"));
  pick(1);
  EXPECT_EQ(words("Verdict"), "Identical");
  EXPECT_THAT(words("Verdict details"), HasSubstr("hashes were compared"));
}

TEST_F(AppRuns, AVolumeThatCannotBeMadeAgainGoesOnlyIfTheUserSaysSo) {
  const auto run_on_a_copy = [&](const char* name) {
    fs::copy(scan, folder / name);
    drop(folder / name);
    reconstruct();
    return workspace().runs.records().at(0).provenance.volume;
  };
  const fs::path moved = run_on_a_copy("moved");
  const fs::path reused = run_on_a_copy("reused");
  const fs::path intact = run_on_a_copy("intact");
  open_scan();
  fs::rename(folder / "moved", folder / "archive");
  fs::copy_file(scan / "dark.tif", folder / "reused/view_0000.tif", fs::copy_options::overwrite_existing);

  // There is room for two of the four, so the oldest is asked about once the intact one has gone.
  gui::preferences::kWorkCapGib.set(2.5 * static_cast<double>(fs::file_size(moved)) / (1 << 30));
  expect_question("moved-", QMessageBox::No);
  reconstruct();
  wait_for_dialogs();
  EXPECT_FALSE(fs::exists(intact));
  EXPECT_TRUE(fs::exists(moved) && fs::exists(reused));

  expect_question("reused-", QMessageBox::Yes);
  reconstruct();
  wait_for_dialogs();
  EXPECT_TRUE(fs::exists(moved));
  EXPECT_FALSE(fs::exists(reused));
}

}  // namespace
}  // namespace recon::test
