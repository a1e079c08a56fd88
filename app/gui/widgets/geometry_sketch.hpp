#pragma once

#include <memory>

#include "app/core/viewing/live_scan.hpp"
#include "app/gui/widgets/view.hpp"

namespace recon::gui {

/// Source, orbit, detector and volume, to scale. Dragging or the arrow keys turn it.
class GeometrySketch : public View {
 public:
  GeometrySketch() : View("Geometry") {}

  void show_scan(std::shared_ptr<const app::LiveScan> scan, Index view);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void turn(QPointF degrees);

  std::shared_ptr<const app::LiveScan> scan_;
  Index view_ = 0;
  double azimuth_deg_ = 55;
  double elevation_deg_ = 22;
  QPointF last_;
};

}  // namespace recon::gui
