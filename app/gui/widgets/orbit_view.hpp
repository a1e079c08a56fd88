#pragma once

#include "app/gui/widgets/view.hpp"
#include "recon/core/vec3.hpp"

namespace recon::gui {

/// The camera looks at the middle of a scene with z up. By default it looks from the front, the right and
/// above.
struct OrbitCamera {
  double azimuth_deg = 24;
  double elevation_deg = 29;
  double zoom = 1;
  QPointF shift;  ///< This moves the picture, in units of its height.

  [[nodiscard]] Vec3 right() const {
    return {std::cos(radians(azimuth_deg)), std::sin(radians(azimuth_deg)), 0};
  }
  [[nodiscard]] Vec3 backward() const {
    return std::cos(radians(elevation_deg)) * cross(right(), {0, 0, 1}) +
           Vec3{0, 0, std::sin(radians(elevation_deg))};
  }
  [[nodiscard]] Vec3 up() const { return cross(backward(), right()); }
};

/// Shows a scene. Dragging or the arrow keys turn it; the wheel, + and - zoom; the middle button, or Shift
/// with the left, pans; 0 resets.
class OrbitView : public View {
 public:
  OrbitView(const QString& name, OrbitCamera first) : View(name), first_(first), camera_(first) {}

  /// Looks at the whole scene from this direction.
  void look_from(double azimuth_deg, double elevation_deg) {
    camera_ = {azimuth_deg, elevation_deg, 1, {}};
    camera_moved();
  }

 protected:
  [[nodiscard]] const OrbitCamera& camera() const { return camera_; }
  void reset_camera() { camera_ = first_; }
  virtual void camera_moved() { update(); }

  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void move(QPointF turn_deg, double zoom_steps);

  OrbitCamera first_;
  OrbitCamera camera_;
  QPointF last_;
};

}  // namespace recon::gui
