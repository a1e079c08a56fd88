#include "app/gui/models/grey_window.hpp"

#include "app/gui/models/undo_step.hpp"

namespace recon::gui {

void GreyWindow::set_values(std::vector<float> sorted, const QString& unit) {
  if (std::exchange(unit_, unit) != unit) reset();
  sorted_ = std::move(sorted);
  automatic_ = app::automatic_window(sorted_);
  Q_EMIT values_changed();
  Q_EMIT changed();
}

void GreyWindow::choose(std::optional<app::Window> window) {
  if (window == chosen_ || (window && !(window->high > window->low))) return;
  const auto setting = [this](std::optional<app::Window> to) {
    return [this, to] {
      chosen_ = to;
      Q_EMIT changed();
    };
  };
  take_step(*history_, window ? "Grey window" : "Automatic grey window", Step::gesture, setting(window),
            setting(chosen_));
}

}  // namespace recon::gui
