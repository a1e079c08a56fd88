#pragma once

#include <QLabel>
#include <QPushButton>

#include "app/gui/models/workspace.hpp"

namespace recon::gui {

/// Shows what the inspection has found, a button for the setting that it asks for, and the engine's warnings.
/// While the scan is tuned, the warnings are those about the scan. Beside a volume, they
/// are those that only its run found, and the strip also lists what has changed since the run.
class NotesStrip : public QWidget {
 public:
  explicit NotesStrip(Workspace& workspace);

  void set_tuning(bool tuning);

 private:
  void refresh();
  void show_inspection();
  void apply_remedy();

  Workspace* workspace_;
  QLabel* contradiction_;
  QPushButton* remedy_;
  QLabel* notes_;
  QLabel* findings_;
  bool tuning_ = true;
};

}  // namespace recon::gui
