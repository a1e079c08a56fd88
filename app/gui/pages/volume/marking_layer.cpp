#include "app/gui/pages/volume/marking_layer.hpp"

#include <QPainterPath>

#include "app/core/measuring/table.hpp"
#include "app/gui/text.hpp"

namespace recon::gui {
namespace {

using MarkingKind = app::Marking::Kind;

/// Places a label clear of a line, beside its middle. It goes on the upper side, unless only the other side
/// lies within `area`.
QRectF place_beside(const QLineF& line, QSizeF label, const QRectF& area) {
  constexpr double kGap = 9;
  QPointF normal = line.isNull() ? QPointF(0, -1) : QPointF(line.dy(), -line.dx()) / line.length();
  if (normal.y() > 0) normal = -normal;
  const double reach =
      kGap + (std::abs(normal.x()) * label.width() + std::abs(normal.y()) * label.height()) / 2;
  QRectF first({}, label);
  first.moveCenter(line.center() + reach * normal);
  const QRectF second = first.translated(-2 * reach * normal);
  return area.contains(first) || !area.contains(second) ? first : second;
}

/// A box's corners lie between the pixels, so that it holds whole voxels.
QPointF on_pixel_corner(QPointF position) {
  return {std::floor(position.x()) + 0.5, std::floor(position.y()) + 0.5};
}

}  // namespace

MarkingLayer::MarkingLayer(ImageView& view, const Viewer& viewer, Markings& markings, int plane)
    : QObject(&view),
      view_(&view),
      viewer_(&viewer),
      markings_(&markings),
      plane_index_(plane),
      plane_(kPlanes[plane]) {
  connect(&markings, &Markings::changed, &view, qOverload<>(&QWidget::update));
}

void MarkingLayer::set_slice(const VolumeGrid& slice) {
  slice_ = slice;
  material_ = {};
}

Vec3 MarkingLayer::point_at(QPointF position) const {
  return slice_.origin() + position.x() * slice_.step(plane_.across) + position.y() * slice_.step(plane_.up);
}

QPointF MarkingLayer::position_of(Vec3 point) const {
  const std::array indices = app::indices_of(slice_, point);
  return {indices[plane_.across], indices[plane_.up]};
}

bool MarkingLayer::lies_in_slice(const app::Marking& marking) const {
  const double reach = 0.501 * static_cast<double>(viewer_->look().slab.slices);
  return marking.plane == plane_index_ && std::ranges::all_of(marking.points, [&](Vec3 point) {
           return std::abs(app::indices_of(slice_, point)[plane_.normal]) <= reach;
         });
}

std::vector<QPointF> MarkingLayer::handles_of(const app::Marking& marking) const {
  std::vector<QPointF> handles;
  if (!lies_in_slice(marking)) return handles;
  std::ranges::transform(marking.points, back_inserter(handles),
                         [this](Vec3 point) { return position_of(point); });
  if (marking.kind != MarkingKind::angle && !marking.is_round())
    handles.push_back(position_of(marking.center()));
  return handles;
}

QPolygonF MarkingLayer::outline_of(const app::Marking& marking) const {
  std::vector<Vec3> points;
  if (marking.is_region()) {
    points = app::MarkedRegion(marking, viewer_->volume()->grid())
                 .section(slice_.center_mm, slice_.axes[plane_.across], slice_.axes[plane_.up]);
    if (!points.empty()) points.push_back(points.front());
  } else if (lies_in_slice(marking)) {
    points = marking.points;
  }
  QPolygonF outline;
  for (const Vec3 point : points) outline << view_->to_widget(position_of(point));
  return outline;
}

void MarkingLayer::draw(QPainter& painter) {
  for (Index n = 0; n < markings_->count(); ++n) {
    const app::Marking& marking = markings_->all()[n];
    const QPolygonF outline = outline_of(marking);
    if (outline.isEmpty()) continue;
    const bool is_selected = n == markings_->selected() && !view_->is_drawing_figure();
    if (is_selected && marking.threshold) tint_material(painter, outline, *marking.threshold);
    if (lies_in_slice(marking)) draw_label(painter, n, outline);
    for (const QPen& pen : {QPen(QColor(0, 0, 0, 150), 3), QPen(kMarker, 1.5)}) {
      painter.setPen(pen);
      painter.drawPolyline(outline);
    }
    for (const QPointF handle : is_selected ? handles_of(marking) : std::vector<QPointF>{})
      view_->draw_handle(painter, handle);
  }
}

void MarkingLayer::tint_material(QPainter& painter, const QPolygonF& outline, double threshold) {
  if (std::exchange(material_threshold_, threshold) != threshold || material_.isNull()) {
    const app::Picture& picture = *view_->picture();
    material_ = QImage(static_cast<int>(picture.size.columns), static_cast<int>(picture.size.rows),
                       QImage::Format_ARGB32);
    std::ranges::transform(picture.values, reinterpret_cast<QRgb*>(material_.bits()),
                           [=](float value) { return qRgba(60, 200, 110, value >= threshold ? 110 : 0); });
  }
  QPainterPath inside;
  inside.addPolygon(outline);
  painter.save();
  painter.setClipPath(inside, Qt::IntersectClip);
  view_->draw_pixels(painter, material_);
  painter.restore();
}

void MarkingLayer::draw_label(QPainter& painter, Index index, const QPolygonF& outline) const {
  const app::Marking& marking = markings_->all()[index];
  const app::MarkingFigures* found = markings_->measured(index);
  if (found == nullptr) return;
  QString words = found->length_mm ? view_->length_unit().format(*found->length_mm)
                                   : to_qt(app::main_figure(*found, viewer_->volume()->unit_suffix()));
  // A name that the user has given is worth its room.
  if (!marking.name.starts_with(marking.kind_name())) words.prepend(to_qt(marking.name) + ": ");
  const QRectF bounds = outline.boundingRect();
  const QLineF along =
      marking.is_region() ? QLineF(bounds.topLeft(), bounds.topRight()) : QLineF(outline[0], outline[1]);
  const QRectF area = painter.clipBoundingRect();
  QRectF place = place_beside(along, painter.fontMetrics().size(Qt::TextSingleLine, words), area);
  if (place.intersects(area))
    place.moveLeft(std::max(std::min(place.left(), area.right() - place.width() - 4), 4.0));
  draw_caption(painter, place, Qt::AlignCenter | Qt::TextSingleLine | Qt::TextDontClip, words, kMarker);
}

void MarkingLayer::grab(QPointF position, Tool tool) {
  grip_.reset();
  has_moved_ = false;
  if (tool != Tool::crosshair && tool < Tool::ruler) return;
  for (Index n = 0; n < markings_->count(); ++n) {
    const std::vector<QPointF> handles = handles_of(markings_->all()[n]);
    const auto near =
        std::ranges::find_if(handles, [&](QPointF handle) { return view_->is_near(position, handle); });
    // Only the selected marking shows its handles, and only those keep the user from drawing there.
    if (near != handles.end() && (n == markings_->selected() || (tool == Tool::crosshair && !grip_)))
      grip_ = Grip{n, markings_->all()[n], near - handles.begin()};
  }
  if (grip_) markings_->select(grip_->marking);
  if (grip_ || tool == Tool::crosshair) return;
  app::Marking marking;
  marking.kind = static_cast<MarkingKind>(static_cast<int>(tool) - static_cast<int>(Tool::ruler));
  marking.turn_deg = viewer_->look().turn_deg;
  marking.plane = plane_index_;
  if (marking.has_depth()) marking.depth_mm = slice_.voxel_mm[plane_.normal];
  grip_ = Grip{markings_->count(), marking, std::nullopt};
}

bool MarkingLayer::drag(QLineF drag, bool finished) {
  if (!grip_) return false;
  has_moved_ = has_moved_ || QLineF(view_->to_widget(drag.p1()), view_->to_widget(drag.p2())).length() > 3;
  if (!has_moved_) return true;
  app::Marking marking = grip_->before;
  marking.points =
      grip_->handle ? moved_points(marking, *grip_->handle, drag) : new_points(marking.kind, drag);
  markings_->draft(grip_->marking, marking);
  grip_->before.name = markings_->all()[markings_->selected()].name;
  if (finished) markings_->commit((grip_->handle ? "Move " : "Draw ") + to_qt(grip_->before.name));
  return true;
}

std::vector<Vec3> MarkingLayer::new_points(MarkingKind kind, QLineF drag) const {
  if (kind == MarkingKind::box) {
    const auto [columns, rows] = view_->box_of(drag);
    const auto corner = [&](Index column, Index row) {
      return point_at({static_cast<double>(column) - 0.5, static_cast<double>(row) - 0.5});
    };
    return {corner(columns.begin, rows.begin), corner(columns.end, rows.end)};
  }
  const Vec3 start = point_at(drag.p1());
  const Vec3 end = point_at(drag.p2());
  if (kind != MarkingKind::angle) return {start, end};
  // The second arm begins at a right angle, on the side of the picture's middle.
  const Vec3 arm = 0.5 * cross(slice_.axes[plane_.normal], end - start);
  return {end, start, dot(arm, slice_.center_mm - start) < 0 ? start - arm : start + arm};
}

std::vector<Vec3> MarkingLayer::moved_points(const app::Marking& before, std::size_t handle,
                                             QLineF drag) const {
  std::vector<Vec3> points = before.points;
  const bool snaps = before.kind == MarkingKind::box;
  if (handle < points.size() && !(before.is_round() && handle == 0)) {
    points[handle] = point_at(snaps ? on_pixel_corner(drag.p2()) : drag.p2());
    return points;
  }
  const QPointF step = drag.p2() - drag.p1();
  for (Vec3& point : points) point = point + point_at(snaps ? QPointF(step.toPoint()) : step) - point_at({});
  return points;
}

}  // namespace recon::gui
