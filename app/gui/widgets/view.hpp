#pragma once

#include <QWidget>
#include <functional>

namespace recon::gui {

/// A figure is a view drawn anew for a report, without the crosshair and other aids.
struct FigureOptions {
  QSize size;
  bool scale_bar = true;
  bool colour_bar = true;
  bool markings = true;

  /// Lines and words have one weight in a figure of any size, which is that on a canvas of this size.
  [[nodiscard]] QSizeF canvas() const {
    return QSizeF(size).scaled(560, 560, Qt::KeepAspectRatioByExpanding);
  }
  /// Makes the figure's image, and lets `paint` draw on its canvas.
  [[nodiscard]] QImage draw(const std::function<void(QPainter&)>& paint) const;
};

/// A view is a drawing that can be saved as a picture, and that may fill the window.
class View : public QWidget {
  Q_OBJECT

 public:
  explicit View(const QString& name);

  /// Returns the view that holds the keyboard's focus, or else the first one that is shown inside `parent`.
  static View* current(const QWidget& parent);

  /// Returns a size that suits a figure of it.
  [[nodiscard]] virtual QSize figure_size() const { return 2 * size(); }
  /// Says whether a figure of it can have bars and markings.
  [[nodiscard]] virtual bool has_legends() const { return false; }
  /// Gives `deliver` the figure, now or once it is drawn. Throws InputError if there is nothing to draw yet.
  virtual void draw_figure(const FigureOptions& options, const std::function<void(QImage)>& deliver);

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
