#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QListWidget>
#include <QPushButton>

#include "app/gui/models/workspace.hpp"

namespace recon::gui {

/// Shows the scan's runs, or else how the volume on view was made, and the verdict of the latest comparison.
class RunsPanel : public QWidget {
  Q_OBJECT

 public:
  /// `open_scan` opens the scan of a volume that is shown by itself.
  RunsPanel(Workspace& workspace, const std::function<void()>& open_scan);

  [[nodiscard]] QSize sizeHint() const override { return {fontMetrics().averageCharWidth() * 40, 600}; }

  /// Both act on the selected run, or else on the latest.
  void check();
  void use_settings();
  /// Compares the volume that is shown with a file that the user picks.
  void compare_with_file();

 Q_SIGNALS:
  void difference_wanted();
  /// The verdict must not go unseen.
  void alarmed();

 private:
  /// Returns the selected runs, newest first.
  [[nodiscard]] std::vector<const app::RunRecord*> selected() const;
  [[nodiscard]] const app::RunRecord* current() const;
  void list_runs();
  void show_selection();
  void show_run(const app::RunRecord& run, const app::RunRecord* earlier);
  void show_verdict();
  void show_message(const QString& title, const QString& details, const char* tone);
  void list_devices();
  void enable_buttons();
  void describe_run();
  void pin_run(bool pinned);
  void delete_runs();

  Workspace* workspace_;
  QListWidget* list_ = new QListWidget;
  QFrame* verdict_ = nullptr;
  QLabel* compared_;
  QLabel* headline_;
  QLabel* details_;
  QPushButton* difference_;
  QPushButton* check_;
  QComboBox* second_device_;
  QCheckBox* few_slices_;
  QPushButton* with_file_;
  QPushButton* name_;
  QPushButton* pin_;
  QPushButton* delete_;
  QWidget* run_controls_ = nullptr;
  QWidget* origin_;
};

}  // namespace recon::gui
