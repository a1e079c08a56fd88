#include "app/gui/pages/window_control.hpp"

#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"

namespace recon::gui {
namespace {

constexpr std::size_t kBins = 160;

}  // namespace

WindowControl::WindowControl(Viewer& viewer) : viewer_(&viewer) {
  QPushButton* automatic = button("Auto", "Chooses the window from the values");
  named(level_, "Level", "The value shown as mid-grey");
  named(width_, "Window", "The range from black to white");
  plot_->setToolTip("Drag an edge of the grey window, or the whole of it");
  setLayout(column(
      {{plot_, 1}, holder(row({label("Level"), {level_, 1}, label("Window"), {width_, 1}, automatic}, 4))}, 0,
      0));

  connect(&viewer, &Viewer::volume_changed, this, &WindowControl::show_histogram);
  connect(&viewer, &Viewer::window_changed, this, &WindowControl::show_window);
  connect(plot_, &Plot::dragged, this, &WindowControl::drag);
  connect(automatic, &QPushButton::clicked, this, [this] { viewer_->set_window(std::nullopt); });
  for (const NumberEdit* edit : {level_, width_}) {
    connect(edit, &NumberEdit::changed, this, [this] {
      const auto level = level_->number();
      const auto width = width_->number();
      if (level && width) viewer_->set_window(app::Window{*level - *width / 2, *level + *width / 2});
    });
  }
}

void WindowControl::show_histogram() {
  if (!viewer_->volume()) return;
  const std::span<const float> values = viewer_->volume()->sorted_values();
  const app::Window usual = app::automatic_window(values);
  const double margin = (usual.high - usual.low) / 4;
  Plot::Series series{"Histogram",
                      std::vector<double>(kBins),
                      usual.low - margin,
                      usual.high + margin,
                      QString(viewer_->volume()->unit_suffix()).trimmed(),
                      true,
                      false};
  const auto below = [&](std::size_t bin) {
    return std::ranges::lower_bound(
        values, std::lerp(series.first_x, series.last_x, static_cast<double>(bin) / kBins));
  };
  // On a linear scale the air would dwarf all else.
  for (std::size_t bin = 0; bin < kBins; ++bin)
    series.values[bin] = std::cbrt(static_cast<double>(below(bin + 1) - below(bin)));
  plot_->show_series(std::move(series));
  show_window();
}

void WindowControl::show_window() {
  const auto [low, high] = viewer_->window();
  plot_->set_band(low, high);
  level_->show_text(text("{:.4g}", (low + high) / 2));
  width_->show_text(text("{:.4g}", high - low));
}

void WindowControl::drag(double from, double to, bool first) {
  if (first) before_drag_ = viewer_->window();
  const auto [low, high] = before_drag_;
  const double place = (from - low) / (high - low);
  const double moved = to - from;
  viewer_->set_window(app::Window{low + (place < 0.75 ? moved : 0), high + (place > 0.25 ? moved : 0)});
}

}  // namespace recon::gui
