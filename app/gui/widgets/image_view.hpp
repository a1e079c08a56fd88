#pragma once

#include <QImage>
#include <QTransform>
#include <functional>
#include <memory>
#include <optional>

#include "app/core/viewing/picture.hpp"
#include "app/gui/theme.hpp"
#include "app/gui/widgets/colour_map.hpp"
#include "app/gui/widgets/legends.hpp"
#include "app/gui/widgets/view.hpp"
#include "recon/geometry/volume_grid.hpp"

namespace recon::gui {

/// Describes how a picture's pixels lie. Positions are in those pixels, with their centres at integers.
struct ImageFrame {
  ImageSize size;
  /// With zero, the picture is stretched to the view and has no scale bar.
  std::array<double, 2> pixel_mm{};
  bool rows_rise = false;
  std::array<QString, 2> directions;  ///< These label the right and the top edge.

  static ImageFrame of_slice(const VolumeGrid& grid, Plane plane);
  bool operator==(const ImageFrame&) const = default;
};

/// Returns the names in the order of kPlanes.
inline QStringList plane_names() {
  return {"Across the axis (xy)", "From the front (xz)", "From the side (yz)"};
}

/// Shows a picture through a grey window. Ctrl with the wheel, or + and -, zoom; the middle button, or Shift
/// with the left, pans. All other gestures are passed on as signals.
class ImageView : public View {
  Q_OBJECT

 public:
  explicit ImageView(const QString& name);

  struct Camera {
    double zoom = 1;
    QPointF center{0.5, 0.5};  ///< This is in shares of the picture's size.
  };

  void show_picture(std::shared_ptr<const app::Picture> picture, const ImageFrame& frame, app::Window window);
  /// Shows a message instead of a picture.
  void show_message(const QString& message);
  /// `unit` labels the colour bar.
  void set_window(app::Window window, const QString& unit);
  /// A map of differences always has its colour bar.
  void set_colour_map(ColourMap map);
  void set_caption(const QString& caption, const QColor& colour = kCanvasText);
  /// A badge marks a state that the user must not miss, such as a coarse picture.
  void set_badge(const QString& badge);
  void set_overlay(std::function<void(QPainter&)> overlay) { overlay_ = std::move(overlay); }

  [[nodiscard]] const app::Picture* picture() const { return picture_.get(); }
  [[nodiscard]] const ImageFrame& frame() const { return frame_; }
  [[nodiscard]] const QString& badge() const { return badge_; }
  [[nodiscard]] QPointF to_widget(QPointF position) const { return transform().map(position); }
  /// Returns the whole pixels that a drag spans, at least one each way.
  [[nodiscard]] std::array<Range, 2> box_of(const QLineF& drag) const;
  /// Returns the scale bar's unit, which follows the zoom.
  [[nodiscard]] LengthUnit length_unit() const { return scale_bar().unit(); }
  /// Says whether the pointer, at this position, is near enough to the target to grab it.
  [[nodiscard]] bool is_near(QPointF position, QPointF target) const;

  [[nodiscard]] QSize figure_size() const override;
  [[nodiscard]] bool has_legends() const override { return true; }
  void draw_figure(const FigureOptions& options, const std::function<void(QImage)>& deliver) override;
  /// An overlay then leaves out what only helps with editing.
  [[nodiscard]] bool is_drawing_figure() const { return figure_ != nullptr; }
  /// An overlay calls these to draw.
  void draw_pixels(QPainter& painter, const QImage& image) const;
  void draw_line(QPainter& painter, const QLineF& line) const;
  void draw_handle(QPainter& painter, QPointF position) const;
  void draw_crosshair(QPainter& painter, const std::array<Index, 3>& voxel, Plane plane) const;

  [[nodiscard]] Camera camera() const { return camera_; }
  void set_camera(Camera camera);

 Q_SIGNALS:
  /// This comes before the first dragged() of a gesture.
  void pressed(QPointF position);
  /// This is emitted while the left button is down, and once more when it comes up. Both ends lie within the
  /// picture.
  void dragged(QLineF drag, bool finished);
  void hovered(std::optional<QPointF> position);
  /// The wheel, Page Up and Page Down emit this.
  void stepped(int steps);
  /// The arrow keys emit this.
  void nudged(int columns, int rows);
  void camera_moved();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  [[nodiscard]] QTransform transform() const;
  [[nodiscard]] QPointF inside(QPointF widget_point) const;
  void zoom_about(QPointF widget_point, double factor);
  void pan(QPointF widget_step);
  [[nodiscard]] QSizeF canvas() const;
  [[nodiscard]] ScaleBar scale_bar() const { return {canvas(), transform().m11() / frame_.pixel_mm[0]}; }
  [[nodiscard]] bool has_scale() const { return frame_.pixel_mm[0] > 0 && !frame_.directions[0].isEmpty(); }
  void recolour();

  std::shared_ptr<const app::Picture> picture_;
  ImageFrame frame_;
  QImage image_;
  app::Window window_;
  QString unit_;
  ColourMap map_ = ColourMap::grey;
  const FigureOptions* figure_ = nullptr;
  QString message_;
  QString caption_;
  QColor caption_colour_;
  QString badge_;
  std::function<void(QPainter&)> overlay_;
  Camera camera_;
  std::optional<QPointF> drag_start_;
  std::optional<QPointF> pan_from_;
  int wheel_ = 0;
};

}  // namespace recon::gui
