#include "app/gui/widgets/window_control.hpp"

#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"

namespace recon::gui {

Plot::Series histogram_of(const GreyWindow& grey, app::Window limits) {
  constexpr std::size_t kBins = 160;
  Plot::Series series{"Histogram", std::vector<double>(kBins), limits.low, limits.high, grey.unit(), true,
                      false};
  const auto below = [&](std::size_t bin) {
    return std::ranges::lower_bound(grey.sorted_values(),
                                    std::lerp(limits.low, limits.high, static_cast<double>(bin) / kBins));
  };
  // On a linear scale the air would dwarf all else.
  for (std::size_t bin = 0; bin < kBins; ++bin)
    series.values[bin] = std::cbrt(static_cast<double>(below(bin + 1) - below(bin)));
  return series;
}

void tie_to_window(ImageView& view, GreyWindow& grey, const std::function<bool()>& is_active) {
  const auto before = std::make_shared<app::Window>();
  QObject::connect(&grey, &GreyWindow::changed, &view, [&] { view.set_window(grey.window(), grey.unit()); });
  QObject::connect(&view, &ImageView::pressed, &grey, [&grey, before] { *before = grey.window(); });
  QObject::connect(&view, &ImageView::dragged, &grey, [&view, &grey, before, is_active](QLineF drag) {
    constexpr double kPixelsForAWindow = 250;
    if (!is_active() || drag.isNull()) return;
    const QPointF moved = (view.to_widget(drag.p2()) - view.to_widget(drag.p1())) / kPixelsForAWindow;
    const double width = before->high - before->low;
    const double level = before->low + width * (0.5 + moved.y());
    const double half = width / 2 * std::pow(4, moved.x());
    grey.choose(app::Window{level - half, level + half});
  });
}

WindowControl::WindowControl(GreyWindow& grey, const QString& prefix)
    : grey_(&grey), plot_(new Plot(prefix + "Histogram")) {
  QPushButton* automatic =
      named(new QPushButton("Auto"), prefix + "Auto", "Chooses the window from the values");
  automatic->setMaximumWidth(8 * fontMetrics().averageCharWidth());
  named(level_, prefix + "Level", "The value shown as mid-grey");
  named(width_, prefix + "Window", "The range from black to white");
  plot_->setToolTip("Drag an edge of the grey window, or the whole of it");
  setLayout(column(
      {{plot_, 1}, holder(row({label("Level"), {level_, 1}, label("Window"), {width_, 1}, automatic}, 3, 4))},
      0, 0));

  connect(&grey, &GreyWindow::values_changed, this, &WindowControl::show_histogram);
  connect(&grey, &GreyWindow::changed, this, &WindowControl::show_window);
  connect(plot_, &Plot::dragged, this, &WindowControl::drag);
  connect(automatic, &QPushButton::clicked, this, [this] { grey_->choose(std::nullopt); });
  for (NumberEdit* edit : {level_, width_}) {
    edit->setButtonSymbols(QAbstractSpinBox::NoButtons);
    connect(edit, &NumberEdit::changed, this, [this] {
      const auto level = level_->number();
      const auto width = width_->number();
      if (level && width) grey_->choose(app::Window{*level - *width / 2, *level + *width / 2});
    });
  }
}

void WindowControl::show_histogram() {
  const app::Window usual = app::automatic_window(grey_->sorted_values());
  const double margin = (usual.high - usual.low) / 4;
  plot_->show_series(histogram_of(*grey_, {usual.low - margin, usual.high + margin}));
}

void WindowControl::show_window() {
  const auto [low, high] = grey_->window();
  plot_->set_band(low, high);
  level_->show_text(text("{:.4g}", (low + high) / 2));
  width_->show_text(text("{:.4g}", high - low));
}

void WindowControl::drag(double from, double to, bool first) {
  if (first) before_drag_ = grey_->window();
  const auto [low, high] = before_drag_;
  const double place = (from - low) / (high - low);
  const double moved = to - from;
  grey_->choose(app::Window{low + (place < 0.75 ? moved : 0), high + (place > 0.25 ? moved : 0)});
}

}  // namespace recon::gui
