#include <QAbstractButton>
#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QMessageBox>
#include <QTextDocument>

#include "tests/gui/driver.hpp"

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

}  // namespace
}  // namespace recon::test
