#pragma once

#include "app/gui/models/grey_window.hpp"
#include "app/gui/widgets/image_view.hpp"
#include "app/gui/widgets/number_edit.hpp"
#include "app/gui/widgets/plot.hpp"

namespace recon::gui {

/// Returns the histogram of some values between two limits.
Plot::Series histogram_of(const GreyWindow& grey, app::Window limits);

/// Lets a view follow the window. While `is_active` holds, dragging on the view to the right widens the
/// window, and dragging up brightens the picture.
void tie_to_window(ImageView& view, GreyWindow& grey, const std::function<bool()>& is_active);

/// Shows the histogram, with the grey window over it. The user can drag the window or its edges.
class WindowControl : public QWidget {
 public:
  /// The names of its widgets begin with `prefix`.
  WindowControl(GreyWindow& grey, const QString& prefix);

 private:
  void show_histogram();
  void show_window();
  void drag(double from, double to, bool first);

  GreyWindow* grey_;
  Plot* plot_;
  NumberEdit* level_ = new NumberEdit(0);
  NumberEdit* width_ = new NumberEdit(0);
  app::Window before_drag_;
};

}  // namespace recon::gui
