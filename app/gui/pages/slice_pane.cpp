#include "app/gui/pages/slice_pane.hpp"

#include <QPainter>

#include "app/gui/text.hpp"
#include "app/gui/theme.hpp"

namespace recon::gui {
namespace {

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

}  // namespace

SlicePane::SlicePane(Viewer& viewer, Plane plane)
    : ImageView(text("Slice {}{}", "xyz"[plane.across], "xyz"[plane.up])), viewer_(&viewer), plane_(plane) {
  set_overlay([this](QPainter& painter) { draw_marks(painter); });
  connect(&viewer, &Viewer::volume_changed, this, [this] {
    index_ = -1;
    load();
  });
  connect(&viewer, &Viewer::cursor_moved, this, &SlicePane::load);
  connect(&viewer, &Viewer::window_changed, this, [this] { set_window(viewer_->window()); });
  connect(&work_, &Background::failed, this, &ImageView::show_message);

  connect(this, &ImageView::camera_moved, this, &SlicePane::measure_again);

  const auto move_cursor = [this](int across, int up, int through) {
    VoxelIndex cursor = viewer_->cursor();
    cursor[plane_.across] += across;
    cursor[plane_.up] += up;
    cursor[plane_.normal] += through;
    viewer_->set_cursor(cursor);
  };
  connect(this, &ImageView::stepped, this, [=](int steps) { move_cursor(0, 0, steps); });
  connect(this, &ImageView::nudged, this, [=](int across, int up) { move_cursor(across, up, 0); });
  connect(this, &ImageView::dragged, this, [this](QLineF drag) {
    if (tool_ == Tool::crosshair) {
      viewer_->set_cursor(voxel_at(drag.p2()));
      return;
    }
    mark_ = drag;
    update();
    Q_EMIT measured();
  });
}

void SlicePane::set_tool(Tool tool) {
  tool_ = tool;
  setCursor(tool == Tool::crosshair ? Qt::ArrowCursor : Qt::CrossCursor);
  clear_mark();
}

void SlicePane::clear_mark() {
  mark_.reset();
  update();
}

double SlicePane::length_mm(const QLineF& line) const {
  return std::hypot(line.dx() * frame().pixel_mm[0], line.dy() * frame().pixel_mm[1]);
}

VoxelIndex SlicePane::voxel_at(QPointF position) const {
  VoxelIndex voxel = viewer_->cursor();
  voxel[plane_.across] = std::lround(position.x());
  voxel[plane_.up] = std::lround(position.y());
  return voxel;
}

void SlicePane::load() {
  update();
  const auto volume = viewer_->volume();
  const Index index = viewer_->cursor()[plane_.normal];
  if (volume && std::exchange(index_, index) == index) return;
  work_.cancel();
  if (!volume) {
    mark_.reset();
    set_camera({});
    show_message("");
    return;
  }
  present(std::make_shared<const app::Picture>(volume->quick_slice(plane_, index)));
  if (picture()->reduction == 1) return;
  work_.start([=, this](const std::stop_token& stop, const Background::Post& post) {
    post([this, full = std::make_shared<const app::Picture>(
                    app::read_slice(volume->file(), plane_, index, stop))] { present(full); });
  });
}

void SlicePane::present(std::shared_ptr<const app::Picture> picture) {
  const VolumeGrid& grid = viewer_->volume()->grid();
  const ImageFrame slice = ImageFrame::of_slice(grid, plane_);
  if (slice != frame()) mark_.reset();
  set_badge(picture->reduction > 1 ? "Reduced, reading…" : "");
  set_caption(to_qt(app::describe_slice(grid, plane_, index_)), kAxisColours[plane_.normal]);
  show_picture(std::move(picture), slice, viewer_->window());
  measure_again();
}

void SlicePane::measure_again() {
  if (mark_ && picture() != nullptr) Q_EMIT measured();
}

void SlicePane::draw_marks(QPainter& painter) const {
  draw_crosshair(painter, viewer_->cursor(), plane_);
  if (!mark_) return;
  if (tool_ == Tool::box) {
    draw_box(painter, box_of(*mark_));
    return;
  }
  const QLineF line(to_widget(mark_->p1()), to_widget(mark_->p2()));
  painter.setPen(QPen(kMarker, 1.5));
  painter.drawLine(line);
  for (const QPointF end : {line.p1(), line.p2()}) painter.drawEllipse(end, 2.5, 2.5);
  const QString length = length_unit().format(length_mm(*mark_));
  draw_caption(painter, place_beside(line, fontMetrics().size(0, length), rect()), Qt::AlignCenter, length,
               kMarker);
}

}  // namespace recon::gui
