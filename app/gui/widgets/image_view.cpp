#include "app/gui/widgets/image_view.hpp"

#include <QMouseEvent>
#include <QPainter>

#include "app/gui/text.hpp"

namespace recon::gui {
namespace {

constexpr double kMargin = 6;
constexpr double kZoomStep = 1.25;

QRgb grey(float value, float low, float scale) {
  if (std::isnan(value)) return qRgb(255, 0, 255);
  const int level = static_cast<int>(std::clamp((value - low) * scale, 0.0F, 255.0F));
  return qRgb(level, level, level);
}

QRgb red_or_blue(float value, float largest) {
  if (std::isnan(value)) return qRgb(255, 0, 255);
  if (value == 0) return qRgb(0, 0, 0);
  const float share = std::min(std::abs(value) / largest, 1.0F);
  const int main = static_cast<int>(std::min(48 + 414 * share, 255.0F));
  const int rest = static_cast<int>(200 * share);
  return value > 0 ? qRgb(main, rest, rest / 3) : qRgb(rest / 3, rest, main);
}

QImage coloured(const app::Picture& picture, const auto& colour_of) {
  QImage image(static_cast<int>(picture.size.columns), static_cast<int>(picture.size.rows),
               QImage::Format_RGB32);
  std::ranges::transform(picture.values, reinterpret_cast<QRgb*>(image.bits()), colour_of);
  return image;
}

}  // namespace

QImage grey_image(const app::Picture& picture, app::Window window) {
  const auto low = static_cast<float>(window.low);
  const auto high = static_cast<float>(window.high);
  return coloured(picture, [=](float value) { return grey(value, low, 256 / (high - low)); });
}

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
  set_window(window);
}

void ImageView::show_message(const QString& message) {
  picture_ = nullptr;
  message_ = message;
  badge_.clear();
  update();
}

void ImageView::set_window(app::Window window) {
  if (!picture_) return;
  const auto largest = static_cast<float>(window.high);
  image_ = signed_ ? coloured(*picture_, [=](float value) { return red_or_blue(value, largest); })
                   : grey_image(*picture_, window);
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

QTransform ImageView::transform() const {
  const auto columns = static_cast<double>(frame_.size.columns);
  const auto rows = static_cast<double>(frame_.size.rows);
  double across = (width() - 2 * kMargin) / columns;
  double down = (height() - 2 * kMargin) / rows;
  if (const auto [pitch_x, pitch_y] = frame_.pixel_mm; pitch_x > 0) {
    const double per_mm = std::min(across / pitch_x, down / pitch_y);
    across = per_mm * pitch_x;
    down = per_mm * pitch_y;
  }
  return QTransform()
      .translate(width() / 2.0, height() / 2.0)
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

void ImageView::draw_box(QPainter& painter, const std::array<Range, 2>& box) const {
  const auto corner = [&](Index column, Index row) {
    return to_widget({static_cast<double>(column) - 0.5, static_cast<double>(row) - 0.5});
  };
  painter.setPen(QPen(kMarker, 1.5));
  painter.drawRect(QRectF(corner(box[0].begin, box[1].begin), corner(box[0].end, box[1].end)).normalized());
}

void ImageView::draw_crosshair(QPainter& painter, const std::array<Index, 3>& voxel, Plane plane) const {
  constexpr double kGap = 7;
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
  const QRectF area = QRectF(rect()).adjusted(8, 6, -8, -6);
  if (!picture_) {
    painter.setPen(kCanvasText);
    painter.drawText(area.adjusted(20, 0, -20, 0), Qt::AlignCenter | Qt::TextWordWrap, message_);
    return;
  }
  painter.save();
  painter.setTransform(transform());
  // Voxels stay squares once they are large enough to be told apart.
  painter.setRenderHint(QPainter::SmoothPixmapTransform, transform().m11() * camera_.zoom < 12);
  painter.setClipRect(
      QRectF(-0.5, -0.5, static_cast<double>(frame_.size.columns), static_cast<double>(frame_.size.rows)));
  painter.drawImage(QRectF({-0.5, -0.5}, QSizeF(image_.size()) * static_cast<double>(picture_->reduction)),
                    image_);
  painter.restore();

  painter.setRenderHint(QPainter::Antialiasing);
  if (overlay_) overlay_(painter);
  draw_caption(painter, area, Qt::AlignLeft | Qt::AlignTop, caption_, caption_colour_);
  draw_caption(painter, area, Qt::AlignRight | Qt::AlignBottom, badge_, kMarker);
  draw_caption(painter, area, Qt::AlignRight | Qt::AlignVCenter, frame_.directions[0], kCanvasText);
  draw_caption(painter, area, Qt::AlignHCenter | Qt::AlignTop, frame_.directions[1], kCanvasText);
  if (frame_.pixel_mm[0] > 0 && !frame_.directions[0].isEmpty()) draw_scale_bar(painter);
  if (hasFocus()) {
    painter.setPen(palette().color(QPalette::Highlight));
    painter.drawRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5));
  }
}

double ImageView::scale_bar_mm() const {
  const double most_mm = std::min(width() / 4.0, 160.0) * frame_.pixel_mm[0] / transform().m11();
  const double decade = std::pow(10, std::floor(std::log10(most_mm)));
  for (const double factor : {5, 2}) {
    if (decade * factor <= most_mm) return decade * factor;
  }
  return decade;
}

LengthUnit ImageView::length_unit() const {
  return scale_bar_mm() < 0.99 ? LengthUnit{"µm", 1000} : LengthUnit{"mm", 1};
}

QString LengthUnit::format(double mm) const {
  const double length = mm * per_mm;
  return length < 1000 ? text("{:.4g} {}", length, name) : text("{:.0f} {}", length, name);
}

void ImageView::draw_scale_bar(QPainter& painter) const {
  const double per_mm = transform().m11() / frame_.pixel_mm[0];
  const double length_mm = scale_bar_mm();
  const QRectF bar(10, height() - 12, length_mm * per_mm, 3);
  painter.fillRect(bar.adjusted(-1, -1, 1, 1), Qt::black);
  painter.fillRect(bar, kCanvasText);
  draw_caption(painter, QRectF(12, 0, width(), bar.top() - 4), Qt::AlignLeft | Qt::AlignBottom,
               length_unit().format(length_mm), kCanvasText);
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
