#include <QPushButton>
#include <QTextBlock>
#include <QTextBrowser>
#include <QToolButton>
#include <future>

#include "app/gui/panels/waiting_dialog.hpp"
#include "app/gui/theme.hpp"
#include "tests/app/gui/driver.hpp"

namespace recon::test {
namespace {

using AppWindow = App;

TEST_F(AppWindow, EscLeavesAFilledViewAndAsksBeforeItStopsARun) {
  wrap_program(R"([ "$1" = --batch ] && exec sleep 60; exec "$recon" "$@")");
  open_scan();
  click("Reconstruct");
  view("Preview").setFocus();
  press("F");
  ASSERT_FALSE(find("Settings panel").isVisible());
  press("Esc");
  EXPECT_TRUE(find("Settings panel").isVisible());

  on_dialog([](QWidget& question) { QTest::keyClick(&question, Qt::Key_Escape); });
  press("Esc");
  wait_for_dialogs();
  QTest::qWait(100);
  EXPECT_TRUE(workspace().runs.running());
  expect_question("Stop it?", QMessageBox::Yes);
  press("Esc");
  wait_for_rest();
}

TEST_F(AppWindow, EveryButtonOfARunFitsOnFullHdAtAScaleOfTwo) {
  constexpr QSize kRoom(960, 480);  // A title bar and a task bar take the rest.
  open_scan();
  choose("reconstruction.method", "sirt");
  type("reconstruction.iterations", "100000");
  window->resize(kRoom);
  click("Reconstruct");
  wait_for("the iterations", [&] { return workspace().runs.can_end_early(); });
  QTest::qWait(50);
  EXPECT_EQ(window->size(), kRoom);
  for (const char* name : {"Reconstruct", "Cancel", "Stop and keep"}) {
    const QWidget& button = find(name);
    EXPECT_EQ(button.visibleRegion().boundingRect(), button.rect()) << name;
    EXPECT_GE(button.width(), button.sizeHint().width()) << name;
  }
  EXPECT_GT(view("Current slice").width(), kRoom.width() / 2);

  window->resize(1600, 900);
  wait_for("both panels", [&] { return find("Runs panel").x() > find("Settings panel").x() + 1000; });
}

TEST_F(AppWindow, SettingsAreSearchedAndThePicturesGetMostOfTheWindow) {
  open_scan();
  const auto share_of = [&](std::initializer_list<const char*> names) {
    double pixels = 0;
    for (const char* name : names) pixels += find(name).width() * find(name).height();
    return pixels / (1366 * 768);
  };
  for (const char* daily :
       {"projections.bin", "geometry.axis_column_px", "volume.center_mm", "output.window"})
    EXPECT_EQ(find(daily).visibleRegion().boundingRect(), find(daily).rect()) << daily;
  EXPECT_GT(share_of({"Preview", "Preview Histogram", "Preview profile"}), 0.5);

  press("Ctrl+F");
  QTest::keyClicks(window->focusWidget(), "Optical AXIS");
  EXPECT_TRUE(find("geometry.central_row_px").isVisible());
  EXPECT_FALSE(find("geometry.axis_column_px").isVisible() || find("Arc").isVisible());
  type("Search the settings", "");
  EXPECT_FALSE(find("geometry.central_row_px").isVisible());

  reconstruct();
  const auto views = {"Slice xy", "Slice xz", "Slice yz", "3D view"};
  wait_for("the volume's page", [&] { return share_of(views) > 0.5; });
  press("F9");
  wait_for("the whole width", [&] { return share_of(views) > 0.68; });
  EXPECT_FALSE(find("Settings panel").isVisible() || find("Runs panel").isVisible());

  press("F1");
  auto& manual = find<QTextBrowser>("Manual page");
  EXPECT_THAT(manual.toPlainText().toStdString(), ::testing::StartsWith("The desktop app"));
  manual.setSource(QUrl("scanners.md#hdf5-files"));
  EXPECT_EQ(manual.cursorForPosition({40, 8}).block().text(), "HDF5 files");
}

TEST_F(AppWindow, TheFileDialogsArrowsStandOutInBothThemes) {
  for (const gui::Theme theme : {gui::Theme::light, gui::Theme::dark}) {
    gui::apply_theme(theme);
    on_dialog([](QWidget& dialog) {
      for (const char* name : {"toParentButton", "backButton", "forwardButton"}) {
        auto* arrow = dialog.findChild<QToolButton*>(name);
        arrow->setEnabled(true);
        const QImage shown = arrow->grab().toImage();
        EXPECT_GT(std::abs(qGray(shown.pixel(shown.rect().center())) - qGray(shown.pixel(2, 2))), 120)
            << name;
      }
      dialog.close();
    });
    press("Ctrl+O");
  }
}

TEST_F(AppWindow, ASlowDiskLeavesTheWindowAliveAndCanBeGivenUp) {
  const auto read_until = [&](const std::function<void(std::promise<int>&)>& on_the_windows_thread) {
    std::promise<int> answer;
    QTimer::singleShot(0, [&] { on_the_windows_thread(answer); });
    return gui::read_from_disk(*window, [late = answer.get_future().share()] { return late.get(); });
  };
  EXPECT_EQ(read_until([](std::promise<int>& answer) { answer.set_value(7); }), 7);
  EXPECT_THROW(read_until([&](std::promise<int>&) {
                 find("Waiting for the disk").findChild<QPushButton*>()->click();
               }),
               Cancelled);
}

}  // namespace
}  // namespace recon::test
