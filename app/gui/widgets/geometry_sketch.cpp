#include "app/gui/widgets/geometry_sketch.hpp"

#include <QPainter>

#include "app/gui/theme.hpp"
#include "recon/geometry/axis_change.hpp"

namespace recon::gui {
namespace {

constexpr Index kMostOrbitPoints = 180;

/// A lens is a parallel projection that fits some points into an area.
class Lens {
 public:
  Lens(const Orbit& orbit, const OrbitCamera& camera, const std::vector<Vec3>& points, const QRectF& area) {
    const auto axes = volume_axes(orbit, 0);
    const auto in_frame = [&](Vec3 v) { return v.x * axes[0] + v.y * axes[1] + v.z * axes[2]; };
    right_ = in_frame(camera.right());
    up_ = in_frame(camera.up());
    const QRectF bounds = (*this)(points).boundingRect();
    scale_ = camera.zoom * std::min(area.width() / bounds.width(), area.height() / bounds.height());
    shift_ = area.center() + area.height() * camera.shift - scale_ * bounds.center();
  }

  QPointF operator()(Vec3 point) const {
    return shift_ + scale_ * QPointF(dot(point, right_), -dot(point, up_));
  }

  QPolygonF operator()(std::span<const Vec3> points) const {
    QPolygonF polygon;
    for (const Vec3 point : points) polygon << (*this)(point);
    return polygon;
  }

 private:
  Vec3 right_;
  Vec3 up_;
  double scale_ = 1;
  QPointF shift_;
};

/// Corner n lies at the far end of each axis whose bit is set in n.
std::vector<Vec3> corners_of(const VolumeGrid& grid) {
  std::vector<Vec3> corners(8);
  for (int n = 0; n < 8; ++n)
    corners[n] = grid.position((n & 1) * grid.size[0], (n >> 1 & 1) * grid.size[1], (n >> 2) * grid.size[2]);
  return corners;
}

}  // namespace

void GeometrySketch::show_scan(std::shared_ptr<const app::LiveScan> scan, Index view) {
  scan_ = std::move(scan);
  view_ = view;
  update();
}

void GeometrySketch::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), kCanvas);
  painter.setRenderHint(QPainter::Antialiasing);
  const QRectF area = QRectF(rect()).adjusted(8, 6, -8, -6);
  if (!scan_ || !scan_->has_geometry()) {
    painter.setPen(kCanvasText);
    painter.drawText(area, Qt::AlignCenter | Qt::TextWordWrap,
                     "A sketch of the scanner appears once the geometry is given.");
    return;
  }
  const Acquisition& scan = scan_->scan().acquisition;
  const Geometry& geometry = scan.geometry;
  const std::vector<Vec3> box = scan_->can_tune() ? corners_of(scan_->grid()) : std::vector<Vec3>{};
  // A parallel beam is drawn from a little way before the sample.
  const auto start_of = [&](const recon::View& at, Vec3 end) {
    const auto corners = geometry.corners(at);
    return geometry.beam == Beam::cone ? at.source
                                       : end + 1.5 * norm(corners[2] - corners[0]) * unit(at.source - end);
  };
  std::vector<Vec3> sources;
  std::vector<Vec3> everything = box;
  for (Index n = 0; n < geometry.view_count(); n += ceil_div(geometry.view_count(), kMostOrbitPoints)) {
    sources.push_back(start_of(geometry.views[n], geometry.views[n].center));
    everything.push_back(sources.back());
    std::ranges::copy(geometry.corners(geometry.views[n]), std::back_inserter(everything));
  }
  const Lens lens(scan.orbit, camera(), everything, area.adjusted(4, 4, -4, -fontMetrics().height() - 4));

  painter.setPen(QPen(kCanvasText.darker(170), 2, Qt::SolidLine, Qt::RoundCap));
  painter.drawPoints(lens(sources));
  const recon::View& view = geometry.views[view_];
  const auto detector = geometry.corners(view);
  const Vec3 on_axis = axis_point_in_beam(view, scan.orbit);
  const Vec3 half_axis = norm(detector[0] - detector[3]) * 0.7 * scan.orbit.axis;
  painter.setPen(QPen(kCanvasText.darker(130), 1, Qt::DashLine));
  painter.drawLine(lens(on_axis - half_axis), lens(on_axis + half_axis));
  painter.setPen(QColor(kMarker.red(), kMarker.green(), kMarker.blue(), 110));
  for (const Vec3 corner : detector) painter.drawLine(lens(start_of(view, corner)), lens(corner));
  painter.setPen(QPen(kAxisColours[2], 1.5));
  painter.setBrush(QColor(96, 164, 255, 70));
  painter.drawPolygon(lens(detector));
  painter.setPen(QPen(kAxisColours[1], 1.2));
  for (std::size_t n = 0; n < box.size(); ++n) {
    for (const std::size_t bit : {1, 2, 4}) painter.drawLine(lens(box[n & ~bit]), lens(box[n]));
  }
  painter.setPen(Qt::NoPen);
  painter.setBrush(kMarker);
  painter.drawEllipse(lens(start_of(view, view.center)), 4, 4);
  draw_caption(painter, area, Qt::AlignLeft | Qt::AlignBottom, "Source", kMarker);
  draw_caption(painter, area, Qt::AlignHCenter | Qt::AlignBottom, "Volume", kAxisColours[1]);
  draw_caption(painter, area, Qt::AlignRight | Qt::AlignBottom, "Detector", kAxisColours[2]);
}

}  // namespace recon::gui
