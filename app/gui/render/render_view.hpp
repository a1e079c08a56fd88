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

  /// `unit` is that of the volume's values.
  void show_volume(std::shared_ptr<const app::OpenVolume> volume, const RenderStyle& style,
                   const QString& unit);

  [[nodiscard]] bool has_legends() const override { return true; }
  void draw_figure(const FigureOptions& options, const std::function<void(QImage)>& deliver) override;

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
  /// Only the background thread may call this.
  VolumeRenderer& renderer();
  [[nodiscard]] QSize frame_size(double seconds) const;

  QString problem_;
  std::shared_ptr<const app::OpenVolume> volume_;
  RenderStyle style_;
  QString unit_;
  RenderedFrame frame_;
  bool figure_due_ = false;  // Frames wait for it.
  bool quick_frame_due_ = false;
  bool stale_ = false;  // Something has changed since that frame began.
  double seconds_per_pixel_ = 5e-6;
  QOffscreenSurface surface_;
  std::unique_ptr<VolumeRenderer> renderer_;  // Only the background thread uses this.
  Background work_;
};

}  // namespace recon::gui
