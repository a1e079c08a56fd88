#pragma once

#include <QLabel>
#include <QMainWindow>
#include <QPointer>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabWidget>

#include "app/gui/file_commands.hpp"
#include "app/gui/side_panels.hpp"

namespace recon::gui {

class QueueWindow;
class RunBar;
class RunsPanel;

/// Arranges the pages and panels, and decides which are shown. Its menus are built in menus.cpp.
class MainWindow : public QMainWindow {
 public:
  explicit MainWindow(Environment environment);
  ~MainWindow() override;

  void open(const QString& path) { files_.open(path); }
  [[nodiscard]] Workspace& workspace() { return workspace_; }

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;
  void resizeEvent(QResizeEvent* /*event*/) override { panels_.place(); }

 private:
  enum Tab : std::uint8_t { kProjections, kPreview, kSweep, kVolume, kDifference, kIterations, kQuality };

  void arrange();
  void follow_workspace();
  void pass_on_messages();
  [[nodiscard]] QVariantList splitter_states() const;
  void restore_layout(const QByteArray& docks, const QVariantList& splitters);
  void show_state();
  void show_error(const QString& message);
  void toggle_filling();

  void add_file_menu();
  void add_edit_and_run_menus();
  void add_preset_actions(QMenu& menu);
  void add_view_menu();
  void add_help_menu();

  Workspace workspace_;
  FileCommands files_{workspace_, *this};
  QStackedWidget* screens_ = new QStackedWidget;
  QTabWidget* tabs_ = new QTabWidget;
  QToolBar* tools_ = nullptr;
  SidePanels panels_{*this};
  QAction* show_panels_ = new QAction("&Panels", this);
  RunBar* run_bar_;
  RunsPanel* runs_panel_;
  QueueWindow* queue_window_;
  QWidget* banner_ = nullptr;
  QLabel* error_ = nullptr;
  QLabel* work_folder_ = nullptr;
  std::vector<QAction*> scan_actions_;
  std::vector<QAction*> volume_actions_;
  QList<QSplitter*> splitters_;  // They are listed once, since showing a page reorders the children.
  QByteArray first_layout_;
  QVariantList first_splitters_;
  bool fresh_scan_ = false;
  bool lacked_preview_ = false;  // The scan opened without one.
  std::vector<QPointer<QWidget>> hidden_by_filling_;
};

/// The program and its tests call this once, after the QApplication is made.
void prepare_application();

}  // namespace recon::gui
