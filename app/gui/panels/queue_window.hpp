#pragma once

#include <QComboBox>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTreeWidget>

#include "app/gui/models/workspace.hpp"

namespace recon::gui {

/// Shows and edits the queue, beside the main window.
class QueueWindow : public QDialog {
  Q_OBJECT

 public:
  QueueWindow(Workspace& workspace, QWidget& parent);

  /// Both also bring the window up.
  void add(const QStringList& paths);
  void add_open_scan();
  void bring_up();

 Q_SIGNALS:
  void open_wanted(const QString& path);

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  QLayout* destination_row();
  QLayout* button_row();
  void refresh();
  void show_details();
  void open_entry(int index);

  Workspace* workspace_;
  QTreeWidget* list_;
  QLineEdit* folder_;
  QComboBox* preset_;
  QLabel* details_;
  QPushButton* start_;
  QPushButton* watch_;
  QWidget* destination_ = nullptr;
  QString problem_;  // This problem concerns the whole queue.
};

QStringList dropped_paths(const QDropEvent& event);

}  // namespace recon::gui
