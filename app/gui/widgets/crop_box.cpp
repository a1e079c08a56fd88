#include "app/gui/widgets/crop_box.hpp"

#include <QPainterPath>

namespace recon::gui {
namespace {

constexpr std::array<std::array<int, 2>, 8> kCropHandles{
    {{-1, -1}, {1, -1}, {-1, 1}, {1, 1}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}}};

}  // namespace

CropBox::CropBox(ImageView& view, Moved moved) : QObject(&view), view_(&view), moved_(std::move(moved)) {
  connect(&view, &ImageView::pressed, this, &CropBox::grab);
  connect(&view, &ImageView::dragged, this, &CropBox::drag);
}

void CropBox::show(std::optional<app::VoxelBox> box, Plane plane, Index index) {
  shown_ = box.has_value();
  box_ = box.value_or(box_);
  plane_ = plane;
  index_ = index;
  view_->update();
}

QPointF CropBox::position_of(Handle handle) const {
  const auto along = [](Range voxels, int side) {
    return std::lerp(static_cast<double>(voxels.begin), static_cast<double>(voxels.end), (side + 1) / 2.0) -
           0.5;
  };
  return {along(box_[plane_.across], handle[0]), along(box_[plane_.up], handle[1])};
}

void CropBox::draw(QPainter& painter) const {
  if (!shown_) return;
  const QRectF kept =
      QRectF(view_->to_widget(position_of({-1, -1})), view_->to_widget(position_of({1, 1}))).normalized();
  const bool meets_slice = box_[plane_.normal].contains(index_);
  const auto [columns, rows] = view_->frame().size;
  QPainterPath cut_off;
  cut_off.addRect(
      QRectF(view_->to_widget({-0.5, -0.5}),
             view_->to_widget({static_cast<double>(columns) - 0.5, static_cast<double>(rows) - 0.5})));
  if (meets_slice) cut_off.addRect(kept);
  painter.fillPath(cut_off, QColor(70, 10, 10, 150));
  painter.setPen(QPen(kMarker, 1.5, meets_slice ? Qt::SolidLine : Qt::DashLine));
  painter.setBrush(Qt::NoBrush);
  painter.drawRect(kept);
  for (const Handle handle : kCropHandles) view_->draw_handle(painter, position_of(handle));
}

void CropBox::grab(QPointF pointer) {
  before_drag_ = box_;
  grabbed_.reset();
  if (!shown_) return;
  const QRectF kept(position_of({-1, -1}), position_of({1, 1}));
  const ImageSize size{box_[plane_.across].size(), box_[plane_.up].size()};
  if (kept.contains(pointer) && size != view_->frame().size) grabbed_ = Handle{};
  const auto* handle = std::ranges::find_if(
      kCropHandles, [&](Handle each) { return view_->is_near(pointer, position_of(each)); });
  if (handle != kCropHandles.end()) grabbed_ = *handle;
}

void CropBox::drag(QLineF drag, bool finished) {
  // A smaller new box counts as a click.
  constexpr Index kLeastNewVoxels = 4;
  if (!shown_) return;
  const std::array drawn = view_->box_of(drag);
  const bool is_click =
      grabbed_ ? drag.isNull() : std::min(drawn[0].size(), drawn[1].size()) < kLeastNewVoxels;
  const std::array counts{view_->frame().size.columns, view_->frame().size.rows};
  app::VoxelBox box = before_drag_;
  for (int n = 0; n < 2 && !is_click; ++n) {
    Range& voxels = box[n == 0 ? plane_.across : plane_.up];
    const Index to = std::lround(n == 0 ? drag.x2() : drag.y2());
    if (!grabbed_) {
      voxels = drawn[n];
    } else if (*grabbed_ == Handle{}) {
      const Index step =
          std::clamp(to - std::lround(n == 0 ? drag.x1() : drag.y1()), -voxels.begin, counts[n] - voxels.end);
      voxels = {voxels.begin + step, voxels.end + step};
    } else if ((*grabbed_)[n] < 0) {
      voxels.begin = std::min(to, voxels.end - 1);
    } else if ((*grabbed_)[n] > 0) {
      voxels.end = std::max(to, voxels.begin) + 1;
    }
  }
  moved_(box, finished && box != before_drag_);
}

}  // namespace recon::gui
