#include "app/gui/widgets/orbit_view.hpp"

#include <QMouseEvent>

namespace recon::gui {

void OrbitView::move(QPointF turn_deg, double zoom_steps) {
  camera_.azimuth_deg -= turn_deg.x();
  camera_.elevation_deg = std::clamp(camera_.elevation_deg + turn_deg.y(), -90.0, 90.0);
  camera_.zoom = std::clamp(camera_.zoom * std::pow(1.25, zoom_steps), 0.5, 1000.0);
  camera_moved();
}

void OrbitView::mousePressEvent(QMouseEvent* event) { last_ = event->position(); }

void OrbitView::mouseMoveEvent(QMouseEvent* event) {
  const QPointF step = event->position() - std::exchange(last_, event->position());
  const bool pans = event->buttons() == Qt::MiddleButton || event->modifiers() == Qt::ShiftModifier;
  if (pans) camera_.shift += step / height();
  move(pans ? QPointF() : step / 2, 0);
}

void OrbitView::wheelEvent(QWheelEvent* event) { move({}, event->angleDelta().y() / 120.0); }

void OrbitView::keyPressEvent(QKeyEvent* event) {
  const auto is = [&](Qt::Key key) { return event->key() == key ? 1.0 : 0.0; };
  const QPointF turn(is(Qt::Key_Right) - is(Qt::Key_Left), is(Qt::Key_Down) - is(Qt::Key_Up));
  const double zoom = is(Qt::Key_Plus) + is(Qt::Key_Equal) - is(Qt::Key_Minus);
  if (event->key() == Qt::Key_0) reset_camera();
  event->setAccepted(!turn.isNull() || zoom != 0 || event->key() == Qt::Key_0);
  if (event->isAccepted()) move(10 * turn, zoom);
}

}  // namespace recon::gui
