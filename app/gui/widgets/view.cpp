#include "app/gui/widgets/view.hpp"

#include <QContextMenuEvent>
#include <QMenu>
#include <QPainter>

#include "app/gui/theme.hpp"
#include "app/gui/widgets/layout.hpp"

namespace recon::gui {

QImage FigureOptions::draw(const std::function<void(QPainter&)>& paint) const {
  QImage image(size, QImage::Format_RGB32);
  if (image.isNull()) throw std::bad_alloc();
  image.fill(kCanvas);
  QPainter painter(&image);
  QFont font = painter.font();
  font.setPixelSize(14);
  painter.setFont(font);
  painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
  const double scale = size.width() / canvas().width();
  painter.scale(scale, scale);
  paint(painter);
  return image;
}

View::View(const QString& name) {
  named(this, name)->setToolTip({});
  setFocusPolicy(Qt::StrongFocus);
  setMinimumSize(120, 70);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

View* View::current(const QWidget& parent) {
  View* first = nullptr;
  for (View* view : parent.findChildren<View*>()) {
    if (!view->isVisible()) continue;
    if (view == parent.focusWidget()) return view;
    if (first == nullptr) first = view;
  }
  return first;
}

void View::draw_figure(const FigureOptions& options, const std::function<void(QImage)>& deliver) {
  deliver(options.draw([&](QPainter& painter) {
    const QSizeF fitted = QSizeF(size()).scaled(options.canvas(), Qt::KeepAspectRatio);
    const QSizeF spare = (options.canvas() - fitted) / 2;
    painter.translate(spare.width(), spare.height());
    painter.scale(fitted.width() / width(), fitted.width() / width());
    render(&painter);
  }));
}

/// The window marks those of its actions that apply to the current view.
void View::contextMenuEvent(QContextMenuEvent* event) {
  setFocus();
  QMenu menu;
  for (QAction* action : window()->findChildren<QAction*>()) {
    if (action->property("for_views").toBool()) menu.addAction(action);
  }
  menu.exec(event->globalPos());
}

void draw_caption(QPainter& painter, const QRectF& area, int alignment, const QString& words,
                  const QColor& colour) {
  if (words.isEmpty()) return;
  const QRectF box = painter.boundingRect(area, alignment, words);
  painter.fillRect(box.adjusted(-3, -1, 3, 1), QColor(10, 12, 16, 170));
  painter.setPen(colour);
  painter.drawText(area, alignment, words);
}

}  // namespace recon::gui
