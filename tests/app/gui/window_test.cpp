#include <QToolButton>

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

  window->resize(1366, 768);
  wait_for("both panels", [&] { return find("Runs panel").x() > find("Settings panel").x() + 1000; });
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

}  // namespace
}  // namespace recon::test
