#pragma once

#include <QComboBox>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

#include "app/gui/models/workspace.hpp"

namespace recon::gui {

/// Holds the device, the Reconstruct button, and the progress of whatever is slow, with its Cancel.
class RunBar : public QWidget {
 public:
  explicit RunBar(Workspace& workspace);

  void reconstruct();
  void cancel();

 private:
  void list_devices();
  void show_state();
  void show_progress(double share, double seconds_left);

  Workspace* workspace_;
  QComboBox* devices_ = new QComboBox;
  QPushButton* reconstruct_;
  QPushButton* cancel_;
  QPushButton* keep_;
  QProgressBar* bar_ = new QProgressBar;
  QLabel* words_;
  QString activity_;
};

}  // namespace recon::gui
