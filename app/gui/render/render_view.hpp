#pragma once

#include "app/gui/models/background.hpp"
#include "app/gui/render/volume_renderer.hpp"

namespace recon::gui {

/// The volume in 3D. A frame can take seconds without a graphics card, so frames are drawn off the window's
/// thread: as coarse as keeps them quick while something moves, and then finer.
class RenderView : public OrbitView {
 public:
  /// With a problem, it shows that in the place of a volume.
  explicit RenderView(QString graphics_problem);
  ~RenderView() override;

  void show_volume(std::shared_ptr<const app::OpenVolume> volume);
  void set_style(const RenderStyle& style);

  /// False once the last change is drawn as finely as it will be.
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
  bool stale_ = false;  // something has changed since that frame began
  double seconds_per_pixel_ = 5e-6;
  QOffscreenSurface surface_;
  std::unique_ptr<VolumeRenderer> renderer_;  // belongs to the work's thread
  Background work_;
};

}  // namespace recon::gui
