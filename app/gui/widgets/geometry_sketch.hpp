#pragma once

#include <memory>

#include "app/core/previews/live_scan.hpp"
#include "app/gui/widgets/orbit_view.hpp"

namespace recon::gui {

/// Draws the source, the orbit, the detector and the volume to scale.
class GeometrySketch : public OrbitView {
 public:
  GeometrySketch() : OrbitView("Geometry", {55, 22, 1, {}}) {}

  void show_scan(std::shared_ptr<const app::LiveScan> scan, Index view);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  std::shared_ptr<const app::LiveScan> scan_;
  Index view_ = 0;
};

}  // namespace recon::gui
