#include "app/gui/widgets/plot.hpp"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "app/gui/text.hpp"
#include "app/gui/theme.hpp"
#include "recon/core/index.hpp"

namespace recon::gui {

void Plot::show_series(Series series) {
  series_ = std::move(series);
  for (double& value : series_.values) value = std::isfinite(value) ? value : 0;
  update();
}

void Plot::show_message(const QString& words) {
  series_ = {};
  series_.title = words;
  update();
}

void Plot::set_band(double low, double high) {
  band_ = {low, high};
  update();
}

QRectF Plot::area() const {
  const int line = fontMetrics().height();
  return QRectF(rect()).adjusted(series_.shows_y ? fontMetrics().horizontalAdvance("-8.88e-08") + 10 : 8,
                                 line + 8, -8, -line - 4);
}

double Plot::x_at(double widget_x) const {
  return std::lerp(series_.first_x, series_.last_x,
                   std::clamp((widget_x - area().left()) / area().width(), 0.0, 1.0));
}

void Plot::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), kCanvas);
  painter.setPen(kCanvasText);
  const std::vector<double>& values = series_.values;
  const QRectF words = QRectF(rect()).adjusted(8, 4, -8, -2);
  painter.drawText(words, values.empty() ? Qt::AlignCenter | Qt::TextWordWrap : int{Qt::AlignTop},
                   series_.title);
  if (values.empty()) return;

  const QRectF box = area();
  const double low = series_.bars || !series_.limit.empty() ? std::min(std::ranges::min(values), 0.0)
                                                            : std::ranges::min(values);
  const double high =
      std::ranges::max(series_.limit.empty() ? values : std::vector{std::ranges::max(values), 1.0});
  const auto y_of = [&](double value) {
    return box.bottom() - (high > low ? (value - low) / (high - low) : 0) * box.height();
  };
  const auto x_of = [&](double x) {
    return box.left() +
           std::clamp((x - series_.first_x) / (series_.last_x - series_.first_x), 0.0, 1.0) * box.width();
  };
  const double step = box.width() / static_cast<double>(series_.bars ? values.size() : values.size() - 1);
  QPolygonF line;
  for (const double value : values) {
    const QPointF at(box.left() + static_cast<double>(line.size()) * step, y_of(value));
    line << at;
    // However small a value is, its bar shows.
    if (series_.bars && value > 0)
      painter.fillRect(QRectF(at.x(), at.y() - 1, step + 1, box.bottom() - at.y() + 1), kAxisColours[2]);
  }
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(kAxisColours[2], 1.5));
  if (!series_.bars) painter.drawPolyline(line);
  line.resize(std::ssize(series_.limit));
  for (Index n = 0; n < line.size(); ++n) line[n].setY(y_of(series_.limit[n]));
  painter.setPen(QPen(kCanvasText, 1, Qt::DashLine));
  painter.drawPolyline(line);
  if (band_) {
    const QRectF band(QPointF(x_of(band_->first), box.top()), QPointF(x_of(band_->second), box.bottom()));
    painter.fillRect(band, QColor(255, 255, 255, 30));
    painter.setPen(QPen(kMarker, 1.5));
    painter.drawLine(band.topLeft(), band.bottomLeft());
    painter.drawLine(band.topRight(), band.bottomRight());
  }

  painter.setPen(kCanvasText.darker(150));
  painter.drawLine(box.bottomLeft(), box.bottomRight());
  const QRectF below(box.left(), box.bottom(), box.width(), words.bottom() - box.bottom());
  const auto x_label = [&](double x) {
    return series_.x_unit.isEmpty() ? text("{:.0f}", x)
                                    : text("{:.{}g} ", x, series_.x_digits) + series_.x_unit;
  };
  painter.drawText(below, Qt::AlignLeft | Qt::AlignBottom,
                   x_label(series_.first_x + (series_.x_unit.isEmpty() ? 0.5 : 0)));
  painter.drawText(below, Qt::AlignRight | Qt::AlignBottom,
                   x_label(series_.last_x - (series_.x_unit.isEmpty() ? 0.5 : 0)));
  if (!series_.shows_y) return;
  const QRectF beside(0, box.top() - 4, box.left() - 6, box.height() + 8);
  painter.drawText(beside, Qt::AlignRight | Qt::AlignTop, text("{:.3g}", high));
  painter.drawText(beside, Qt::AlignRight | Qt::AlignBottom, text("{:.3g}", low));
}

void Plot::mousePressEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton || series_.values.empty()) return;
  pressed_at_ = x_at(event->position().x());
  Q_EMIT dragged(pressed_at_, pressed_at_, true);
}

void Plot::mouseMoveEvent(QMouseEvent* event) {
  if (event->buttons() == Qt::LeftButton && !series_.values.empty())
    Q_EMIT dragged(pressed_at_, x_at(event->position().x()), false);
}

}  // namespace recon::gui
