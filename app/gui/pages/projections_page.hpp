#pragma once

#include <QCheckBox>
#include <QLabel>
#include <QPushButton>
#include <QSlider>
#include <QTimer>

#include "app/gui/pages/page.hpp"
#include "app/gui/widgets/geometry_sketch.hpp"
#include "app/gui/widgets/image_view.hpp"

namespace recon::gui {

/// Shows the projections, the sinogram of one row, and a sketch of the scanner.
class ProjectionsPage : public Page {
 public:
  explicit ProjectionsPage(Workspace& workspace);

 protected:
  void refresh() override;
  void hideEvent(QHideEvent* /*event*/) override { play_->setChecked(false); }

 private:
  void connect_gestures();
  void load_projection();
  void load_sinogram();
  void draw_over_projection(QPainter& painter) const;
  void draw_over_sinogram(QPainter& painter) const;
  void describe(std::optional<QPointF> position);

  std::shared_ptr<const app::LiveScan> live_;  // This is null, or a scan that has images.
  ImageView* projection_ = new ImageView("Projection");
  ImageView* sinogram_ = new ImageView("Sinogram");
  GeometrySketch* sketch_ = new GeometrySketch;
  QSlider* view_;
  QPushButton* play_;
  QCheckBox* corrected_ = new QCheckBox("Corrected");
  QLabel* readout_;
  QTimer clock_;
  Index row_ = -1;
  std::optional<app::Window> window_;  // This is kept from view to view, so that a drift shows.
  Background projection_work_;
  Background sinogram_work_;
};

}  // namespace recon::gui
