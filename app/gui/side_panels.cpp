#include "app/gui/side_panels.hpp"

#include <QTabWidget>

namespace recon::gui {
namespace {

constexpr int kRoomForTwoPanels = 1500;

}  // namespace

SidePanels::SidePanels(QMainWindow& window) : window_(&window) {
  for (std::size_t n = 0; const char* name : {"Settings", "Runs", "Look", "Measure"}) {
    QDockWidget* dock = docks_[n++] = new QDockWidget(name, &window);
    dock->setObjectName(dock->windowTitle() + " panel");
    dock->setFeatures(QDockWidget::NoDockWidgetFeatures);
    dock->setTitleBarWidget(new QWidget);
  }
  window.setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
  connect(&window, &QMainWindow::tabifiedDockWidgetActivated, this, [this](const QDockWidget* dock) {
    if (dock != docks_.front())
      for_viewing_ = static_cast<Panel>(std::ranges::find(docks_, dock) - docks_.begin());
  });
}

void SidePanels::place(bool anew) {
  const bool narrow = window_->width() < kRoomForTwoPanels;
  if (std::exchange(all_share_, narrow) == narrow && !anew) return;
  const Qt::DockWidgetArea side = narrow ? Qt::LeftDockWidgetArea : Qt::RightDockWidgetArea;
  if (window_->dockWidgetArea(docks_[1]) == side) return;
  // Qt makes tabs only of panels that are not hidden.
  std::vector<QDockWidget*> hidden;
  std::ranges::copy_if(docks_, back_inserter(hidden), &QWidget::isHidden);
  const Panel chosen = for_viewing_;
  for (QDockWidget* dock : docks_) window_->removeDockWidget(dock);
  QDockWidget* first = docks_[narrow ? 0 : 1];
  for (QDockWidget* dock : docks_) {
    window_->addDockWidget(dock == docks_[0] ? Qt::LeftDockWidgetArea : side, dock);
    dock->show();
    if (dock != docks_[0] && dock != first) window_->tabifyDockWidget(first, dock);
  }
  for (QDockWidget* dock : hidden) dock->hide();
  raise(chosen);
  if (is_tuning_) raise(Panel::settings);
}

void SidePanels::show(bool has_scan, bool has_volume) {
  const Panel chosen = for_viewing_;
  (*this)[Panel::settings].setVisible(has_scan);
  (*this)[Panel::runs].setVisible(has_scan || has_volume);
  for (const Panel panel : {Panel::look, Panel::measure}) (*this)[panel].setVisible(has_volume);
  for_viewing_ = chosen;
}

void SidePanels::follow_page(bool is_for_tuning) {
  is_tuning_ = is_for_tuning;
  raise(is_for_tuning ? Panel::settings : for_viewing_);
}

void SidePanels::raise(Panel panel) {
  if (panel != Panel::settings) for_viewing_ = panel;
  (*this)[panel].raise();
}

}  // namespace recon::gui
