#include "app/gui/render/transfer_editor.hpp"

#include <QColorDialog>
#include <QMouseEvent>
#include <QPainter>

#include "app/gui/theme.hpp"

namespace recon::gui {

TransferEditor::TransferEditor(std::function<void(const TransferFunction&)> edited)
    : Plot("Transfer function"), edited_(std::move(edited)) {
  setToolTip(
      "Drag a point, or click to add one. Double-click it for its colour, and press Delete to remove it");
}

void TransferEditor::show_function(const TransferFunction& function) {
  function_ = function;
  update();
}

// Faint opacities matter most, so the height is their square root.
QPointF TransferEditor::position_of(const TransferFunction::Point& point) const {
  return {area().left() + area().width() * (point.place + kMargin) / (1 + 2 * kMargin),
          area().bottom() - area().height() * std::sqrt(point.opacity)};
}

TransferFunction::Point TransferEditor::point_at(QPointF position) const {
  const double place =
      std::lerp(-kMargin, 1 + kMargin, std::clamp((position.x() - area().left()) / area().width(), 0.0, 1.0));
  return {place, function_.colour_at(place),
          std::pow(std::clamp((area().bottom() - position.y()) / area().height(), 0.0, 1.0), 2)};
}

void TransferEditor::paintEvent(QPaintEvent* event) {
  Plot::paintEvent(event);
  if (function_.points.empty()) return;
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.fillRect(area(), QColor(kCanvas.red(), kCanvas.green(), kCanvas.blue(), 130));
  QPolygonF line;
  for (const TransferFunction::Point& point : function_.points) line << position_of(point);
  painter.setPen(QPen(kCanvasText, 1.2));
  painter.drawPolyline(QPolygonF{{area().left(), line.front().y()}}
                       << line << QPointF(area().right(), line.back().y()));
  for (std::size_t n = 0; n < function_.points.size(); ++n) {
    painter.setPen(QPen(n == chosen_ ? kMarker : kCanvasText, 1.5));
    painter.setBrush(function_.points[n].colour);
    painter.drawEllipse(position_of(function_.points[n]), 5, 5);
  }
}

void TransferEditor::mousePressEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton || function_.points.empty()) return;
  auto& points = function_.points;
  const auto distance = [&](const TransferFunction::Point& point) {
    return QLineF(position_of(point), event->position()).length();
  };
  auto nearest = std::ranges::min_element(points, {}, distance);
  const bool is_new = distance(*nearest) > 9;
  if (const TransferFunction::Point added = point_at(event->position()); is_new)
    nearest = points.insert(
        std::ranges::upper_bound(points, added.place, {}, &TransferFunction::Point::place), added);
  chosen_ = nearest - points.begin();
  update();
  if (is_new) mouseMoveEvent(event);
}

void TransferEditor::mouseMoveEvent(QMouseEvent* event) {
  constexpr double kLeastApart = 1e-3;
  if (event->buttons() != Qt::LeftButton || !has_choice()) return;
  auto& points = function_.points;
  TransferFunction::Point moved = point_at(event->position());
  if (chosen_ > 0) moved.place = std::max(moved.place, points[chosen_ - 1].place + kLeastApart);
  if (chosen_ + 1 < points.size())
    moved.place = std::min(moved.place, points[chosen_ + 1].place - kLeastApart);
  points[chosen_] = {moved.place, points[chosen_].colour, moved.opacity};
  edited_(function_);
}

void TransferEditor::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
  if (!has_choice()) return;
  const QColor colour = QColorDialog::getColor(function_.points[chosen_].colour, this);
  if (!colour.isValid() || !has_choice()) return;
  function_.points[chosen_].colour = colour;
  edited_(function_);
}

void TransferEditor::keyPressEvent(QKeyEvent* event) {
  event->setAccepted(event->matches(QKeySequence::Delete) && has_choice() && function_.points.size() > 2);
  if (!event->isAccepted()) return;
  function_.points.erase(function_.points.begin() +
                         static_cast<std::ptrdiff_t>(std::exchange(chosen_, SIZE_MAX)));
  edited_(function_);
}

}  // namespace recon::gui
