#pragma once

#include <QMessageBox>
#include <QTest>
#include <QTimer>

#include "app/gui/main_window.hpp"
#include "app/gui/widgets/image_view.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/process.hpp"

namespace recon::test {

/// Works the real window with clicks and keys. Widgets are found by their names.
class App : public ::testing::Test {
 protected:
  App();
  void SetUp() override { launch(); }
  void TearDown() override { EXPECT_EQ(dialog_steps_.size(), 0) << "an expected dialog never came"; }

  /// Starts again, with `environment` and the preferences as they are now.
  void launch();
  /// Opens the small scan by dropping it on the window, and waits for its preview.
  void open_scan();
  void drop(const fs::path& path);

  template <class Widget = QWidget>
  [[nodiscard]] Widget& find(const QString& name) const {
    auto* found = window->findChild<Widget*>(name);
    if (found == nullptr) throw Error("there is no widget called {}", name.toStdString());
    return *found;
  }
  [[nodiscard]] gui::ImageView& view(const QString& name) const { return find<gui::ImageView>(name); }
  /// Returns a label's text, or an empty string if it is hidden.
  [[nodiscard]] std::string words(const QString& name) const;
  [[nodiscard]] gui::Workspace& workspace() const { return window->workspace(); }

  /// Throws, naming `what`, after half a minute.
  static void wait_for(const char* what, const std::function<bool()>& holds);
  void wait_for_preview() const;
  /// Waits until nothing is running, loading or being compared.
  void wait_for_rest() const;

  /// Brings up the panel that holds the widget, and scrolls to it.
  QWidget& reveal(const QString& name) const;  // NOLINT(modernize-use-nodiscard)
  void click(const QString& name) const;
  void press(const char* keys) const;
  /// Replaces a field's text, and presses Enter.
  void type(const QString& name, const QString& text) const;
  void choose(const QString& name, const QString& item) const;
  /// Drags between positions in a view's picture.
  void drag(const QString& name, QPointF from, QPointF to) const;
  void reconstruct() const;
  /// Types the four numbers that the small scan's bare images need.
  void fill_in_geometry() const;
  /// The queue's window must be up.
  void run_queue() const;

  /// Each step is run on the next modal dialog that appears.
  void on_dialog(std::function<void(QWidget&)> step);
  void answer_with_file(const fs::path& file);
  void answer_with_button(const QString& text);
  void expect_question(const std::string& about, QMessageBox::StandardButton answer);
  /// Saves a figure of the view that has the focus. `fill_in` works on the dialog.
  [[nodiscard]] QImage save_figure(const std::function<void(QWidget&)>& fill_in);
  /// Waits until every step has had its dialog, and that has closed.
  void wait_for_dialogs() const;

  /// Returns what is on the screen where the widget is.
  [[nodiscard]] QImage screenshot(const QString& name) const;
  /// Returns the grey on the screen at a point of the small scan's phantom, given in units of its radius
  /// along the view's axes.
  [[nodiscard]] int grey_at(const QString& name, double across, double up) const;

  /// Puts a shell script in the place of `recon`. The real one is "$recon" there.
  void wrap_program(std::string_view script);

  Scratch folder;
  fs::path scan = folder.small_scan();
  gui::Environment environment{
      recon_program().c_str(), source_folder() / "data/demo", source_folder() / "docs", {}, {}};
  std::unique_ptr<gui::MainWindow> window;

 private:
  std::vector<std::function<void(QWidget&)>> dialog_steps_;
  QTimer dialog_watch_;
};

}  // namespace recon::test
