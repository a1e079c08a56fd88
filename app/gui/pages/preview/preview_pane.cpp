#include "app/gui/pages/preview/preview_pane.hpp"

#include "app/gui/text.hpp"
#include "app/gui/widgets/window_control.hpp"

namespace recon::gui {

PreviewPane::PreviewPane(const QString& name, GreyWindow& grey)
    : ImageView(name),
      grey_(&grey),
      crop_(new CropBox(*this,
                        [this](const app::VoxelBox& box, bool finished) { Q_EMIT cropped(box, finished); })) {
  tie_to_window(*this, grey, [this] { return tool_ == PreviewTool::contrast; });
  connect(this, &ImageView::dragged, this, &PreviewPane::drag_line);
  set_overlay([this](QPainter& painter) {
    crop_->draw(painter);
    if (crosshair_) {
      std::array<Index, 3> voxel{};
      for (int axis = 0; axis < 3; ++axis)
        voxel[axis] = app::index_at_share((*crosshair_)[axis], grid().size[axis]);
      draw_crosshair(painter, voxel, plane_);
    }
    if (!line_.isNull()) draw_line(painter, line_);
  });
}

void PreviewPane::show_slice(std::shared_ptr<const app::PreviewSlice> slice,
                             const app::SliceRequest& request) {
  if (std::exchange(plane_, kPlanes[request.plane]).normal != kPlanes[request.plane].normal) line_ = {};
  slice_ = std::move(slice);
  has_surroundings_ = request.surroundings;
  show_picture({slice_, &slice_->picture}, ImageFrame::of_slice(grid(), plane_), grey_->window());
  set_caption(to_qt(app::describe_slice(grid(), plane_, slice_->index)), kAxisColours[plane_.normal]);
  show_box(slice_->volume);
  if (!line_.isNull() && tool_ == PreviewTool::profile) Q_EMIT line_changed();
}

void PreviewPane::set_tool(PreviewTool tool) {
  tool_ = tool;
  clear_line();
  if (slice_) show_box(slice_->volume);
}

void PreviewPane::set_crosshair(std::optional<std::array<double, 3>> position) {
  crosshair_ = position;
  update();
}

void PreviewPane::show_box(const app::VoxelBox& box) {
  const bool crops = tool_ == PreviewTool::crop && has_surroundings_;
  crop_->show(crops ? std::optional(box) : std::nullopt, plane_, slice_ ? slice_->index : 0);
}

void PreviewPane::clear_line() {
  line_ = {};
  update();
}

void PreviewPane::drag_line(QLineF drag, bool finished) {
  if (is_near(drag.p1(), drag.p2())) {
    if (finished) Q_EMIT clicked(drag.p2());
    return;
  }
  if (tool_ != PreviewTool::profile && tool_ != PreviewTool::turn) return;
  line_ = drag;
  update();
  if (tool_ == PreviewTool::profile) {
    Q_EMIT line_changed();
  } else if (finished) {
    Q_EMIT levelled();
    clear_line();
  }
}

}  // namespace recon::gui
