#include <QAbstractButton>
#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QMessageBox>
#include <QTextDocument>

#include "app/gui/preferences.hpp"
#include "app/gui/text.hpp"
#include "tests/app/gui/driver.hpp"

namespace recon::test {
namespace {

using AppNames = App;

TEST_F(AppNames, StayTextInTheWindowAndInTheCopiedCommand) {
  const fs::path odd = folder / "<b>it's \"$(touch made)\" `touch made`;\n[*]";
  fs::rename(scan, odd);
  scan = odd;
  open_scan();
  type("geometry.source_to_axis_mm", "21");
  wait_for_preview();
  reconstruct();
  for (const QLabel* each : window->findChildren<QLabel*>()) {
    if (each->text().contains("<b>it")) {
      EXPECT_EQ(each->textFormat(), Qt::PlainText);
    }
  }
  for (const QWidget* each : window->findChildren<QWidget*>())
    EXPECT_FALSE(each->toolTip().contains("<b>it") && Qt::mightBeRichText(each->toolTip()));

  press("Ctrl+Shift+C");
  const std::string command = QApplication::clipboard()->text().toStdString();
  const Scratch place;
  const Outcome done = Process({"bash", "-c", R"(cd "$0"; PATH=$1:$PATH; eval "$2")", place.path(),
                                fs::path(recon_program()).parent_path(), command})
                           .wait();
  EXPECT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.out, HasSubstr(workspace().runs.records().back().provenance.hash));
  EXPECT_THAT(place.names(), Not(Contains("made")));

  bool asked = false;
  on_dialog([&](QWidget& dialog) {
    auto& question = dynamic_cast<QMessageBox&>(dialog);
    asked = question.text().contains("<b>it") && question.textFormat() == Qt::PlainText;
    question.button(QMessageBox::Cancel)->click();
  });
  EXPECT_FALSE(window->close());
  EXPECT_TRUE(asked);
}

class OddFolder : public App, public ::testing::WithParamInterface<std::string> {};

TEST_P(OddFolder, CanBeOpenedReconstructedExportedAndQueued) {
  fs::rename(scan, folder / GetParam());
  scan = folder / GetParam();
  open_scan();
  reconstruct();
  ASSERT_EQ(words("Error"), "");
  const std::string hash = workspace().runs.records().at(0).provenance.hash;

  gui::preferences::kSaveFolder.set(folder.path().c_str());
  on_dialog([](QWidget& dialog) { dialog.findChild<QComboBox*>("Format")->setCurrentText("TIFF series"); });
  answer_with_button("Export");
  answer_with_button("Save");  // This accepts the suggested name.
  press("Ctrl+E");
  wait_for_rest();
  EXPECT_EQ(words("Error"), "");
  EXPECT_THAT(folder.names(), Contains(::testing::EndsWith("-slices")));

  press("Ctrl+Shift+C");
  const std::string command = QApplication::clipboard()->text().toStdString();
  EXPECT_THAT(Process({"sh", "-c", R"(cd "$0"; eval "$1")", folder.path(), command}).wait().out,
              HasSubstr(hash));

  press("Ctrl+Shift+R");
  launch();
  press("Ctrl+U");
  run_queue();
  EXPECT_EQ(workspace().queue.entries().at(0).message, "");
  EXPECT_EQ(workspace().queue.entries().at(0).hash, hash);
  window->open(gui::preferences::kRecent.get().at(0));
  EXPECT_EQ(workspace().runs.records().size(), 1);
}

std::string oddity_of(const ::testing::TestParamInfo<std::string>& each) {
  return std::array{"Backslash", "Longest", "Latin1"}[each.index];
}

INSTANTIATE_TEST_SUITE_P(AppNames, OddFolder,
                         ::testing::Values("back\\slash", std::string(255, 'n'), "M\xFCller"), oddity_of);

TEST_F(AppNames, KeepTheirBytesAsText) {
  for (const std::string name :
       {"plain", "M\xC3\xBCller", "M\xFCller", "\xC3", "\xED\xA0\x80\xF0\x9F\xA6\xB7\xC0\xAF"}) {
    EXPECT_EQ(gui::to_path(gui::to_qt(name)).string(), name);
    EXPECT_EQ(gui::to_path(gui::to_url("/" + name)).string(), "/" + name);
  }
  EXPECT_EQ(gui::plain_file_name(gui::to_qt("M\xFCller\\1")), "Müller_1");
  EXPECT_EQ(gui::plain_file_name("a" + QString(120, u'ü')), "a" + QString(99, u'ü'));
}

}  // namespace
}  // namespace recon::test
