#pragma once

#include <QLabel>

#include "app/gui/models/workspace.hpp"

namespace recon::gui {

/// Shows the engine's warnings. While the scan is tuned, they are those about the scan. Beside a volume, they
/// are those that only its run found, and the strip also lists what has changed since the run.
class NotesStrip : public QWidget {
 public:
  explicit NotesStrip(Workspace& workspace);

  void set_tuning(bool tuning);

 private:
  void refresh();

  Workspace* workspace_;
  QLabel* notes_;
  bool tuning_ = true;
};

}  // namespace recon::gui
