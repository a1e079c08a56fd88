#include "app/gui/widgets/image_view.hpp"

#include <QMouseEvent>
#include <QPainter>
#include <QScopedValueRollback>

#include "app/gui/text.hpp"
#include "recon/core/error.hpp"

namespace recon::gui {
namespace {

constexpr double kMargin = 6;
constexpr double kZoomStep = 1.25;

}  // namespace

ImageFrame ImageFrame::of_slice(const VolumeGrid& grid, Plane plane) {
  // The grid's axis may run along any of the frame's, in either sense.
  const auto direction = [&](int axis) {
    const Vec3 v = grid.axes[axis];
    const std::array parts{v.x, v.y, v.z};
    const auto* largest = std::ranges::max_element(parts, {}, [](double part) { return std::abs(part); });
    return text("{}{}", *largest > 0 ? "+" : "−", "xyz"[largest - parts.data()]);
  };
  return {{grid.size[plane.across], grid.size[plane.up]},
          {grid.voxel_mm[plane.across], grid.voxel_mm[plane.up]},
          true,
          {direction(plane.across), direction(plane.up)}};
}

ImageView::ImageView(const QString& name) : View(name) { setMouseTracking(true); }

void ImageView::show_picture(std::shared_ptr<const app::Picture> picture, const ImageFrame& frame,
                             app::Window window) {
  picture_ = std::move(picture);
  // A geometry that is being tuned changes the size by a voxel or two, and must not undo the zoom.
  const auto similar = [](Index a, Index b) { return 10 * std::abs(a - b) <= a; };
  if (!similar(frame.size.columns, frame_.size.columns) || !similar(frame.size.rows, frame_.size.rows))
    camera_ = {};
  frame_ = frame;
  window_ = window;
  recolour();
}

void ImageView::show_message(const QString& message) {
  picture_ = nullptr;
  message_ = message;
  badge_.clear();
  update();
}

void ImageView::set_window(app::Window window, const QString& unit) {
  unit_ = unit;
  if (std::exchange(window_, window) != window) recolour();
}

void ImageView::set_colour_map(ColourMap map) {
  if (std::exchange(map_, map) != map) recolour();
}

void ImageView::recolour() {
  if (picture_) image_ = coloured_image(*picture_, window_, map_);
  update();
}

void ImageView::set_caption(const QString& caption, const QColor& colour) {
  caption_colour_ = colour;
  caption_ = caption;
  update();
}

void ImageView::set_badge(const QString& badge) {
  badge_ = badge;
  update();
}

void ImageView::set_camera(Camera camera) {
  camera_ = {std::clamp(camera.zoom, 1.0, 256.0),
             {std::clamp(camera.center.x(), 0.0, 1.0), std::clamp(camera.center.y(), 0.0, 1.0)}};
  if (camera_.zoom == 1) camera_ = {};
  update();
}

QSizeF ImageView::canvas() const {
  const bool has_bar = figure_ != nullptr ? figure_->colour_bar : map_ == ColourMap::difference;
  return (figure_ != nullptr ? figure_->canvas() : QSizeF(contentsRect().size())) -
         QSizeF(has_bar ? kColourBarRoom : 0, 0);
}

QTransform ImageView::transform() const {
  const auto columns = static_cast<double>(frame_.size.columns);
  const auto rows = static_cast<double>(frame_.size.rows);
  double across = (canvas().width() - 2 * kMargin) / columns;
  double down = (canvas().height() - 2 * kMargin) / rows;
  if (const auto [pitch_x, pitch_y] = frame_.pixel_mm; pitch_x > 0) {
    const double per_mm = std::min(across / pitch_x, down / pitch_y);
    across = per_mm * pitch_x;
    down = per_mm * pitch_y;
  }
  return QTransform()
      .translate(canvas().width() / 2, canvas().height() / 2)
      .scale(camera_.zoom * across, camera_.zoom * down * (frame_.rows_rise ? -1 : 1))
      .translate(0.5 - camera_.center.x() * columns, 0.5 - camera_.center.y() * rows);
}

QPointF ImageView::inside(QPointF widget_point) const {
  const QPointF at = transform().inverted().map(widget_point);
  return {std::clamp(at.x(), 0.0, static_cast<double>(frame_.size.columns - 1)),
          std::clamp(at.y(), 0.0, static_cast<double>(frame_.size.rows - 1))};
}

std::array<Range, 2> ImageView::box_of(const QLineF& drag) const {
  const auto span = [](double a, double b, Index count) {
    return Range{std::lround(std::min(a, b)), std::lround(std::max(a, b)) + 1}.clamped(count);
  };
  return {span(drag.x1(), drag.x2(), frame_.size.columns), span(drag.y1(), drag.y2(), frame_.size.rows)};
}

bool ImageView::is_near(QPointF position, QPointF target) const {
  constexpr double kReachPixels = 8;
  // The pointer is kept within the outer pixels' centres, so it cannot come nearer than this to an edge.
  const QPointF apart = position - target;
  return std::max(std::abs(apart.x()), std::abs(apart.y())) <= 0.51 ||
         QLineF(to_widget(position), to_widget(target)).length() <= kReachPixels;
}

void ImageView::draw_pixels(QPainter& painter, const QImage& image) const {
  painter.save();
  painter.setTransform(transform(), true);
  // Voxels stay squares once they are large enough to be told apart.
  painter.setRenderHint(QPainter::SmoothPixmapTransform, transform().m11() * camera_.zoom < 12);
  painter.setRenderHint(QPainter::Antialiasing, false);
  painter.setClipRect(
      QRectF(-0.5, -0.5, static_cast<double>(frame_.size.columns), static_cast<double>(frame_.size.rows)),
      Qt::IntersectClip);
  painter.drawImage(QRectF({-0.5, -0.5}, QSizeF(image.size()) * static_cast<double>(picture_->reduction)),
                    image);
  painter.restore();
}

void ImageView::draw_line(QPainter& painter, const QLineF& line) const {
  painter.setPen(QPen(kMarker, 1.5));
  painter.drawLine(to_widget(line.p1()), to_widget(line.p2()));
}

void ImageView::draw_handle(QPainter& painter, QPointF position) const {
  if (is_drawing_figure()) return;
  const QRectF square(to_widget(position) - QPointF(3, 3), QSizeF(6, 6));
  painter.fillRect(square.adjusted(-1, -1, 1, 1), Qt::black);
  painter.fillRect(square, kMarker);
}

void ImageView::draw_crosshair(QPainter& painter, const std::array<Index, 3>& voxel, Plane plane) const {
  constexpr double kGap = 7;
  if (is_drawing_figure()) return;
  const QPointF at =
      to_widget({static_cast<double>(voxel[plane.across]), static_cast<double>(voxel[plane.up])});
  const auto draw = [&](int axis, QPointF along) {
    QColor colour = kAxisColours[axis];
    colour.setAlpha(170);
    painter.setPen(colour);
    for (const double side : {-1, 1})
      painter.drawLine(at + side * kGap * along, at + side * 2 * (width() + height()) * camera_.zoom * along);
  };
  // Each line is the edge of the slice that cuts across the other axis, and has that slice's colour.
  draw(plane.across, {0, 1});
  draw(plane.up, {1, 0});
}

void ImageView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), kCanvas);
  const QRectF area = QRectF({}, canvas()).adjusted(8, 6, -8, -6);
  if (!picture_) {
    painter.setPen(kCanvasText);
    painter.drawText(area.adjusted(20, 0, -20, 0), Qt::AlignCenter | Qt::TextWordWrap, message_);
    return;
  }
  painter.setClipRect(QRectF({}, canvas()));
  draw_pixels(painter, image_);
  painter.setRenderHint(QPainter::Antialiasing);
  if (overlay_) overlay_(painter);
  painter.setClipping(false);
  painter.setBrush(Qt::NoBrush);
  draw_caption(painter, area, Qt::AlignLeft | Qt::AlignTop, caption_, caption_colour_);
  draw_caption(painter, area, Qt::AlignRight | Qt::AlignBottom, badge_, kMarker);
  draw_caption(painter, area, Qt::AlignRight | Qt::AlignVCenter, frame_.directions[0], kCanvasText);
  draw_caption(painter, area.translated(20, 0), Qt::AlignHCenter | Qt::AlignTop, frame_.directions[1],
               kCanvasText);
  if (has_scale()) scale_bar().draw(painter);
  if (map_ == ColourMap::difference) draw_colour_bar(painter, size(), colour_ramp(map_), window_, unit_);
  if (hasFocus()) {
    painter.setPen(palette().color(QPalette::Highlight));
    painter.drawRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5));
  }
}

QSize ImageView::figure_size() const {
  constexpr int kHeight = 1200;
  if (!has_scale() || camera_.zoom > 1) return View::figure_size();
  const double aspect = static_cast<double>(frame_.size.columns) * frame_.pixel_mm[0] /
                        (static_cast<double>(frame_.size.rows) * frame_.pixel_mm[1]);
  return {qRound(kHeight * (std::clamp(aspect, 0.5, 3.0) + 0.15)), kHeight};
}

void ImageView::draw_figure(const FigureOptions& options, const std::function<void(QImage)>& deliver) {
  if (!picture_ || picture_->reduction > 1)
    throw InputError("the picture is not there in full yet. Wait for it, and try again");
  deliver(options.draw([&](QPainter& painter) {
    const QScopedValueRollback drawing(figure_, &options);
    painter.setClipRect(QRectF({}, canvas()));
    draw_pixels(painter, image_);
    if (overlay_ && options.markings) overlay_(painter);
    painter.setClipping(false);
    if (options.scale_bar && has_scale()) scale_bar().draw(painter);
    if (options.colour_bar) draw_colour_bar(painter, options.canvas(), colour_ramp(map_), window_, unit_);
  }));
}

void ImageView::pan(QPointF widget_step) {
  const QTransform scale = transform();
  const QPointF step(widget_step.x() / scale.m11() / static_cast<double>(frame_.size.columns),
                     widget_step.y() / scale.m22() / static_cast<double>(frame_.size.rows));
  set_camera({camera_.zoom, camera_.center - step});
  Q_EMIT camera_moved();
}

void ImageView::zoom_about(QPointF widget_point, double factor) {
  const QPointF fixed = transform().inverted().map(widget_point);
  set_camera({camera_.zoom * factor, camera_.center});
  pan(widget_point - to_widget(fixed));
}

void ImageView::mousePressEvent(QMouseEvent* event) {
  if (!picture_) return;
  if (event->button() == Qt::MiddleButton ||
      (event->button() == Qt::LeftButton && event->modifiers() == Qt::ShiftModifier)) {
    pan_from_ = event->position();
  } else if (event->button() == Qt::LeftButton) {
    drag_start_ = inside(event->position());
    Q_EMIT pressed(*drag_start_);
    mouseMoveEvent(event);
  }
}

void ImageView::mouseMoveEvent(QMouseEvent* event) {
  if (!picture_) return;
  if (pan_from_) pan(event->position() - std::exchange(*pan_from_, event->position()));
  const QPointF at = inside(event->position());
  if (drag_start_) Q_EMIT dragged({*drag_start_, at}, false);
  const QPointF beyond = transform().inverted().map(event->position()) - at;
  Q_EMIT hovered(std::max(std::abs(beyond.x()), std::abs(beyond.y())) <= 0.5 ? std::optional(at)
                                                                             : std::nullopt);
}

void ImageView::mouseReleaseEvent(QMouseEvent* event) {
  pan_from_.reset();
  const auto start = std::exchange(drag_start_, std::nullopt);
  if (start && picture_) Q_EMIT dragged({*start, inside(event->position())}, true);
}

void ImageView::wheelEvent(QWheelEvent* event) {
  constexpr int kNotch = 120;
  if (!picture_) return;
  if (event->modifiers() == Qt::ControlModifier) {
    zoom_about(event->position(), std::pow(kZoomStep, event->angleDelta().y() / double{kNotch}));
    return;
  }
  wheel_ += event->angleDelta().y();
  if (std::abs(wheel_) >= kNotch) Q_EMIT stepped(wheel_ / kNotch);
  wheel_ %= kNotch;
}

void ImageView::keyPressEvent(QKeyEvent* event) {
  const int key = picture_ ? event->key() : 0;
  const auto sense = [&](Qt::Key less, Qt::Key more) {
    return static_cast<int>(key == more) - static_cast<int>(key == less);
  };
  const int zoom = key == Qt::Key_Equal ? 1 : sense(Qt::Key_Minus, Qt::Key_Plus);
  const int step = sense(Qt::Key_PageDown, Qt::Key_PageUp);
  const int across = sense(Qt::Key_Left, Qt::Key_Right);
  const int up = sense(Qt::Key_Down, Qt::Key_Up);
  if (zoom != 0 || key == Qt::Key_0)
    zoom_about(QRectF(rect()).center(), zoom != 0 ? std::pow(kZoomStep, zoom) : 0);
  if (step != 0) Q_EMIT stepped(step);
  if (across != 0 || up != 0) Q_EMIT nudged(across, frame_.rows_rise ? up : -up);
  event->setAccepted(zoom != 0 || step != 0 || across != 0 || up != 0 || key == Qt::Key_0);
}

void ImageView::leaveEvent(QEvent* /*event*/) { Q_EMIT hovered(std::nullopt); }

}  // namespace recon::gui
