#pragma once

#include "app/gui/models/viewer.hpp"
#include "app/gui/widgets/number_edit.hpp"
#include "app/gui/widgets/plot.hpp"

namespace recon::gui {

/// Shows the histogram, with the grey window over it. The user can drag the window or its edges.
class WindowControl : public QWidget {
 public:
  explicit WindowControl(Viewer& viewer);

 private:
  void show_histogram();
  void show_window();
  void drag(double from, double to, bool first);

  Viewer* viewer_;
  Plot* plot_ = new Plot("Histogram");
  NumberEdit* level_ = new NumberEdit(0);
  NumberEdit* width_ = new NumberEdit(0);
  app::Window before_drag_;
};

}  // namespace recon::gui
