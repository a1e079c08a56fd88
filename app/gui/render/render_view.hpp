#pragma once

#include "app/gui/models/background.hpp"
#include "app/gui/render/volume_renderer.hpp"

namespace recon::gui {

/// Shows the volume in 3D. A frame can take seconds without a graphics card, so frames are drawn off the
/// window's thread. While something moves they are coarse enough to be quick, and afterwards they are
/// refined.
class RenderView : public OrbitView {
 public:
  /// If there is a graphics problem, the view shows it instead of a volume.
  explicit RenderView(QString graphics_problem);
  ~RenderView() override;

  void show_volume(std::shared_ptr<const app::OpenVolume> volume);
  void set_style(const RenderStyle& style);

  /// Returns false once the last change is drawn as finely as it will be.
  [[nodiscard]] bool drawing() const { return work_.busy(); }

 protected:
  void camera_moved() override { redraw(); }
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* /*event*/) override { redraw(); }
  void showEvent(QShowEvent* /*event*/) override { redraw(); }

 private:
  void redraw();
  void start_frame(double seconds);
  [[nodiscard]] QSize frame_size(double seconds) const;

  QString problem_;
  std::shared_ptr<const app::OpenVolume> volume_;
  RenderStyle style_;
  QImage frame_;
  bool quick_frame_due_ = false;
  bool stale_ = false;  // Something has changed since that frame began.
  double seconds_per_pixel_ = 5e-6;
  QOffscreenSurface surface_;
  std::unique_ptr<VolumeRenderer> renderer_;  // Only the background thread uses this.
  Background work_;
};

}  // namespace recon::gui
