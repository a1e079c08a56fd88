#pragma once

#include <QWidget>

namespace recon::gui {

/// A view is a drawing that can be saved as a picture, and that may fill the window.
class View : public QWidget {
  Q_OBJECT

 public:
  explicit View(const QString& name);

  /// Returns the view that holds the keyboard's focus, or else the first one that is shown inside `parent`.
  static View* current(const QWidget& parent);

 Q_SIGNALS:
  void double_clicked();

 protected:
  void mouseDoubleClickEvent(QMouseEvent* /*event*/) override { Q_EMIT double_clicked(); }
  void contextMenuEvent(QContextMenuEvent* event) override;
};

/// Draws the words on a dark plate, so that they are legible over any picture.
void draw_caption(QPainter& painter, const QRectF& area, int alignment, const QString& words,
                  const QColor& colour);

}  // namespace recon::gui
