#include "app/gui/widgets/legends.hpp"

#include "app/gui/text.hpp"
#include "app/gui/theme.hpp"
#include "app/gui/widgets/view.hpp"

namespace recon::gui {

QString LengthUnit::format(double mm) const {
  const double length = mm * per_mm;
  return length < 1000 ? text("{:.4g} {}", length, name) : text("{:.0f} {}", length, name);
}

ScaleBar::ScaleBar(QSizeF canvas, double pixels_per_mm) : canvas_(canvas), pixels_per_mm_(pixels_per_mm) {
  const double most_mm = std::min(canvas.width() / 4, 160.0) / pixels_per_mm;
  const double decade = length_mm_ = std::pow(10, std::floor(std::log10(most_mm)));
  for (const double factor : {2, 5}) {
    if (decade * factor <= most_mm) length_mm_ = decade * factor;
  }
}

LengthUnit ScaleBar::unit() const { return length_mm_ < 0.99 ? LengthUnit{"µm", 1000} : LengthUnit{"mm", 1}; }

void ScaleBar::draw(QPainter& painter, double left) const {
  const QRectF bar(left, canvas_.height() - 12, length_mm_ * pixels_per_mm_, 3);
  painter.fillRect(bar.adjusted(-1, -1, 1, 1), Qt::black);
  painter.fillRect(bar, kCanvasText);
  draw_caption(painter, QRectF(left + 2, 0, canvas_.width(), bar.top() - 4), Qt::AlignLeft | Qt::AlignBottom,
               unit().format(length_mm_), kCanvasText);
}

QString end_label(double value, app::Window window) {
  const double size = std::abs(value);
  const double finest = std::min(10 * (window.high - window.low), 100.0);
  const double more_digits = std::floor(std::log10(size)) - std::floor(std::log10(std::min(size, finest)));
  return text("{:.{}g}", value + 0.0, size > 0 ? 3 + static_cast<int>(std::min(more_digits, 4.0)) : 1);
}

void draw_colour_bar(QPainter& painter, QSizeF canvas, const QImage& ramp, app::Window window,
                     const QString& unit) {
  if (!(window.high > window.low)) return;
  const double height = std::min(canvas.height() / 2, 220.0);
  const QRectF bar(canvas.width() - kColourBarRoom / 2 - 7, (canvas.height() - height) / 2, 14, height);
  painter.drawImage(bar, ramp);
  painter.setPen(QPen(kCanvasText, 0.7));
  painter.setBrush(Qt::NoBrush);
  painter.drawRect(bar);
  const QRectF strip(canvas.width() - kColourBarRoom, 0, kColourBarRoom, canvas.height());
  draw_caption(
      painter, strip.adjusted(0, 0, 0, bar.top() - canvas.height() - 4), Qt::AlignHCenter | Qt::AlignBottom,
      (unit.startsWith('/') ? "1" + unit : unit) + "\n" + end_label(window.high, window), kCanvasText);
  draw_caption(painter, strip.adjusted(0, bar.bottom() + 4, 0, 0), Qt::AlignHCenter | Qt::AlignTop,
               end_label(window.low, window), kCanvasText);
}

}  // namespace recon::gui
