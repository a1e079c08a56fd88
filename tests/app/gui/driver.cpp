#include "tests/app/gui/driver.hpp"

#include <QAbstractButton>
#include <QApplication>
#include <QComboBox>
#include <QDropEvent>
#include <QLineEdit>
#include <QListView>
#include <QMimeData>
#include <QScreen>
#include <QScrollArea>
#include <QWindow>

#include "app/gui/preferences.hpp"
#include "app/gui/render/render_view.hpp"

namespace recon::test {

App::App() {
  QSettings().clear();
  gui::preferences::kWorkFolder.set((folder / "work").c_str());
  gui::preferences::kQueueFolder.set((folder / "volumes").c_str());
  gui::preferences::kDevice.set("cpu");
  QObject::connect(&dialog_watch_, &QTimer::timeout, [this] {
    QWidget* dialog = QApplication::activeModalWidget();
    // As a user does, a step waits until the dialog is on the screen.
    if (dialog == nullptr || dialog->windowHandle() == nullptr || !dialog->windowHandle()->isExposed())
      return;
    if (dialog->objectName() == "Waiting for the disk") return;  // It comes and goes on a busy machine.
    if (dialog_steps_.empty()) {
      ADD_FAILURE() << "an unexpected dialog: " << dialog->windowTitle().toStdString();
      dialog->close();
      return;
    }
    const auto step = std::move(dialog_steps_.front());
    dialog_steps_.erase(dialog_steps_.begin());
    // The step runs from another event, so that this timer still sees a dialog that the step opens.
    QMetaObject::invokeMethod(dialog, [=] { step(*dialog); }, Qt::QueuedConnection);
  });
  dialog_watch_.start(50);
}

void App::launch() {
  window.reset();
  window = std::make_unique<gui::MainWindow>(environment);
  window->setGeometry(0, 0, 1366, 768);
  window->showNormal();
  ASSERT_TRUE(QTest::qWaitForWindowExposed(window.get()));
  wait_for("the devices", [&] { return !workspace().runs.devices().empty(); });
}

void App::drop(const fs::path& path) {
  QMimeData data;
  data.setData("text/uri-list", "file://" + QByteArray(path.c_str()).toPercentEncoding("/") + "\r\n");
  QDragEnterEvent enter(QPointF(300, 300), Qt::CopyAction, &data, Qt::LeftButton, {});
  QApplication::sendEvent(window.get(), &enter);
  QDropEvent dropped({300, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
  if (enter.isAccepted()) QApplication::sendEvent(window.get(), &dropped);
  QApplication::processEvents();
}

void App::open_scan() {
  drop(scan);
  wait_for_preview();
}

std::string App::words(const QString& name) const {
  const auto& label = find<QLabel>(name);
  return label.isVisible() ? label.text().toStdString() : "";
}

void App::wait_for(const char* what, const std::function<bool()>& holds) {
  if (!QTest::qWaitFor(holds, 30000)) throw Error("waited in vain for {}", what);
}

void App::wait_for_preview() const {
  wait_for("the preview", [&] {
    return !workspace().document.analysing() && view("Preview").picture() != nullptr &&
           view("Preview").badge().isEmpty();
  });
}

void App::wait_for_rest() const {
  gui::Workspace& all = workspace();
  wait_for("the work to end", [&] {
    return !all.document.analysing() && !all.runs.running() && !all.viewer.loading().busy() &&
           !all.viewer.exporting().busy() && !all.comparer.work().busy() && !all.markings.work().busy();
  });
}

QWidget& App::reveal(const QString& name) const {
  QWidget& widget = find(name);
  for (QWidget* part = &widget; part != nullptr; part = part->parentWidget()) {
    if (qobject_cast<QDockWidget*>(part) != nullptr) part->raise();
    if (auto* area = qobject_cast<QScrollArea*>(part)) area->ensureWidgetVisible(&widget);
  }
  return widget;
}

void App::click(const QString& name) const {
  QWidget& widget = reveal(name);
  EXPECT_TRUE(widget.isVisible() && widget.isEnabled()) << name.toStdString();
  QTest::mouseClick(&widget, Qt::LeftButton, {}, {8, widget.height() / 2});
}

void App::press(const char* keys) const {
  window->activateWindow();
  EXPECT_TRUE(QTest::qWaitForWindowActive(window.get()));
  QTest::keySequence(window->focusWidget() != nullptr ? window->focusWidget() : window.get(),
                     QKeySequence(keys));
}

void App::type(const QString& name, const QString& text) const {
  click(name);
  QWidget* field = &find(name);
  QTest::keySequence(field, QKeySequence::SelectAll);
  QTest::keyClick(field, Qt::Key_Delete);
  QTest::keyClicks(field, text);
  QTest::keyClick(field, Qt::Key_Return);
  wait_for_rest();
}

void App::choose(const QString& name, const QString& item) const {
  auto& box = find<QComboBox>(name);
  const int wanted = box.findText(item, Qt::MatchContains);
  ASSERT_GE(wanted, 0) << item.toStdString();
  for (int n = 0; n < box.count() && box.currentIndex() != wanted; ++n) {
    QTest::keyClick(&box, box.currentIndex() < wanted ? Qt::Key_Down : Qt::Key_Up);
  }
  wait_for_rest();
}

void App::drag(const QString& name, QPointF from, QPointF to) const {
  gui::ImageView& target = view(name);
  const QPoint end = target.to_widget(to).toPoint();
  QTest::mousePress(&target, Qt::LeftButton, {}, target.to_widget(from).toPoint());
  QTest::mouseMove(&target, end);
  QTest::mouseRelease(&target, Qt::LeftButton, {}, end);
}

void App::reconstruct() const {
  click("Reconstruct");
  wait_for_rest();
}

void App::fill_in_geometry() const {
  type("geometry.source_to_axis_mm", "20");
  type("geometry.source_to_detector_mm", "40");
  type("geometry.pixel_mm", "0.5");
  type("Arc", "360");
}

void App::run_queue() const {
  click("Start");
  wait_for("the queue", [&] { return !workspace().queue.current(); });
}

void App::on_dialog(std::function<void(QWidget&)> step) { dialog_steps_.push_back(std::move(step)); }

void App::answer_with_file(const fs::path& file) {
  on_dialog([file](QWidget& dialog) {
    auto* name = dialog.findChild<QLineEdit*>("fileNameEdit");
    dialog.findChild<QListView*>("listView")->clearSelection();
    name->setText(file.c_str());
    QTest::keyClick(name, Qt::Key_Return);
  });
}

void App::answer_with_button(const QString& text) {
  on_dialog([text](QWidget& dialog) {
    for (QAbstractButton* button : dialog.findChildren<QAbstractButton*>()) {
      if (button->text().remove('&').contains(text)) QTest::mouseClick(button, Qt::LeftButton);
    }
  });
}

void App::expect_question(const std::string& about, QMessageBox::StandardButton answer) {
  on_dialog([=](QWidget& dialog) {
    auto& question = dynamic_cast<QMessageBox&>(dialog);
    EXPECT_THAT(question.text().toStdString(), HasSubstr(about));
    question.button(answer)->click();
  });
}

QImage App::save_figure(const std::function<void(QWidget&)>& fill_in) {
  const fs::path file = folder / "figure.png";
  fs::remove(file);
  on_dialog(fill_in);
  answer_with_button("Save");
  answer_with_file(file);
  press("Ctrl+Shift+P");
  wait_for("the figure", [&] { return fs::exists(file); });
  return QImage(file.c_str());
}

void App::wait_for_dialogs() const {
  wait_for("the dialogs",
           [&] { return dialog_steps_.empty() && QApplication::activeModalWidget() == nullptr; });
}

QImage App::screenshot(const QString& name) const {
  reveal(name);
  QTest::qWait(50);
  wait_for("the 3D view", [&] { return !dynamic_cast<gui::RenderView&>(find("3D view")).drawing(); });
  QTest::qWait(100);
  const QWidget& widget = find(name);
  const QPoint corner = widget.mapTo(window.get(), QPoint());
  return window->screen()
      ->grabWindow(window->winId(), corner.x(), corner.y(), widget.width(), widget.height())
      .toImage();
}

int App::grey_at(const QString& name, double across, double up) const {
  constexpr double kPhantomRadiusVoxels = 17.85;
  const ImageSize size = view(name).frame().size;
  // Positions follow the screen's own right and up, so that a flipped picture fails.
  const QRectF shown = QRectF(view(name).to_widget({-0.5, -0.5}),
                              view(name).to_widget({static_cast<double>(size.columns) - 0.5,
                                                    static_cast<double>(size.rows) - 0.5}))
                           .normalized();
  const double scale = kPhantomRadiusVoxels * shown.width() / static_cast<double>(size.columns);
  return qGray(screenshot(name).pixel((shown.center() + scale * QPointF(across, -up)).toPoint()));
}

void App::wrap_program(std::string_view script) {
  const fs::path wrapper =
      folder.write("wrapper", fmt::format("#!/bin/bash\nrecon='{}'\n{}\n", recon_program(), script));
  fs::permissions(wrapper, fs::perms::owner_all);
  environment.program = wrapper.c_str();
  launch();
}

}  // namespace recon::test
