#include "app/gui/pages/volume/slice_pane.hpp"

#include <QKeyEvent>

#include "app/gui/pages/volume/marking_layer.hpp"
#include "app/gui/text.hpp"
#include "app/gui/widgets/window_control.hpp"

namespace recon::gui {
namespace {

constexpr std::array kBlendWords{"mean", "maximum", "minimum"};

}  // namespace

SlicePane::SlicePane(Viewer& viewer, Markings& markings, int plane)
    : ImageView(text("Slice {}{}", "xyz"[kPlanes[plane].across], "xyz"[kPlanes[plane].up])),
      viewer_(&viewer),
      markings_(&markings),
      plane_(kPlanes[plane]),
      clip_(new CropBox(*this,
                        [&viewer](const app::VoxelBox& box, bool /*finished*/) {
                          viewer.set_look("Clip box", &Look::clip, box);
                        })),
      layer_(new MarkingLayer(*this, viewer, markings, plane)) {
  set_overlay([this](QPainter& painter) {
    if (!is_drawing_figure()) clip_->draw(painter);
    if (viewer_->look().crosshair) draw_crosshair(painter, viewer_->cursor(), plane_);
    layer_->draw(painter);
    if (!turning_line_.isNull()) draw_line(painter, turning_line_);
  });
  tie_to_window(*this, viewer.grey(), [this] { return tool_ == Tool::contrast; });
  connect(&viewer, &Viewer::volume_changed, this, [this] {
    wanted_ = {};
    picture_due_ = false;
    load();
  });
  connect(&viewer, &Viewer::volume_refined, this, [this] {
    if (picture_due_ || picture() == nullptr || picture()->reduction == 1 || !is_plain()) return;
    // A slice that is being read from the file goes on, while a better one stands in for it.
    const app::OpenVolume& volume = *viewer_->volume();
    present(std::make_shared<const app::Picture>(volume.quick_slice(plane_, shown_.index)), volume.grid(),
            shown_);
    if (picture()->reduction == 1) work_.cancel();
  });
  connect(&viewer, &Viewer::cursor_moved, this, &SlicePane::follow_look);
  connect(&viewer, &Viewer::look_changed, this, &SlicePane::follow_look);
  connect(&work_, &Background::failed, this, [this](const QString& message) {
    picture_due_ = false;
    show_message(message);
  });

  const auto move_cursor = [this](int across, int up, int through) {
    VoxelIndex cursor = viewer_->cursor();
    cursor[plane_.across] += across;
    cursor[plane_.up] += up;
    cursor[plane_.normal] += through;
    viewer_->set_cursor(cursor);
  };
  connect(this, &ImageView::stepped, this, [=](int steps) { move_cursor(0, 0, steps); });
  connect(this, &ImageView::nudged, this, [=](int across, int up) { move_cursor(across, up, 0); });
  connect(this, &ImageView::pressed, this, [this](QPointF position) { layer_->grab(position, tool_); });
  connect(this, &ImageView::dragged, this, &SlicePane::drag);
}

void SlicePane::set_tool(Tool tool) {
  tool_ = tool;
  setCursor(tool == Tool::crosshair ? Qt::ArrowCursor : Qt::CrossCursor);
  follow_look();
}

void SlicePane::keyPressEvent(QKeyEvent* event) {
  event->matches(QKeySequence::Delete) ? markings_->remove_selected() : ImageView::keyPressEvent(event);
}

VoxelIndex SlicePane::voxel_at(QPointF position) const {
  VoxelIndex voxel = viewer_->cursor();
  voxel[plane_.across] = std::lround(position.x());
  voxel[plane_.up] = std::lround(position.y());
  return voxel;
}

void SlicePane::drag(QLineF drag, bool finished) {
  if (layer_->drag(drag, finished)) return;
  if (tool_ == Tool::crosshair) viewer_->set_cursor(voxel_at(drag.p2()));
  if (tool_ != Tool::turn) return;
  turning_line_ = finished ? QLineF() : drag;
  update();
  if (!finished || is_near(drag.p1(), drag.p2())) return;
  viewer_->set_cursor(voxel_at(drag.center()));
  viewer_->set_look("Turn the slices", &Look::turn_deg,
                    app::levelling(viewer_->look().turn_deg, plane_, drag.dx() * frame().pixel_mm[0],
                                   drag.dy() * frame().pixel_mm[1]));
}

void SlicePane::follow_look() {
  set_colour_map(viewer_->look().colours);
  const bool clips = tool_ == Tool::clip && viewer_->volume() && viewer_->look().turn_deg == app::TurnDeg{};
  clip_->show(clips ? std::optional(viewer_->clip_box()) : std::nullopt, plane_,
              viewer_->cursor()[plane_.normal]);
  load();
}

void SlicePane::load() {
  const auto volume = viewer_->volume();
  const Choice choice{viewer_->cursor()[plane_.normal], viewer_->look().turn_deg, viewer_->look().slab};
  if (picture_due_ || (volume && std::exchange(wanted_, choice) == choice)) return;
  work_.cancel();
  if (!volume) {
    set_camera({});
    show_message("");
    return;
  }
  if (choice.turn_deg != app::TurnDeg{} || choice.slab.slices > 1) {
    resample(volume);
    return;
  }
  present(std::make_shared<const app::Picture>(volume->quick_slice(plane_, choice.index)), volume->grid(),
          choice);
  if (picture()->reduction == 1) return;
  work_.start([=, this](const std::stop_token& stop, const Background::Post& post) {
    post([=, this,
          full = std::make_shared<const app::Picture>(volume->full_slice(plane_, choice.index, stop))] {
      present(full, volume->grid(), choice);
    });
  });
}

void SlicePane::resample(const std::shared_ptr<const app::OpenVolume>& volume) {
  picture_due_ = true;
  set_badge("Updating…");
  work_.start([=, this, grid = viewer_->slice_grid(), choice = wanted_](const std::stop_token& stop,
                                                                        const Background::Post& post) {
    const auto deliver = [&](app::Picture picture) {
      post([=, this, shared = std::make_shared<const app::Picture>(std::move(picture))] {
        picture_due_ = false;
        present(shared, grid, choice);
        load();
      });
    };
    if (const Index reduction = volume->reduction(); reduction > 1) {
      VolumeGrid coarse = app::reduced_slice_of(grid, plane_, choice.index, reduction);
      coarse.voxel_mm[plane_.normal] *= static_cast<double>(reduction);
      const app::ThickSlab slab{choice.slab.slices / reduction | 1, choice.slab.blend};
      app::Picture quick = app::resample(volume->reduced_voxels(), coarse, plane_, 0, slab, stop);
      quick.reduction = reduction;
      deliver(std::move(quick));
    }
    deliver(app::resample(volume->voxels(), grid, plane_, choice.index, choice.slab, stop));
  });
}

void SlicePane::present(std::shared_ptr<const app::Picture> picture, const VolumeGrid& grid,
                        const Choice& choice) {
  shown_ = choice;
  QString caption = to_qt(app::describe_slice(grid, plane_, choice.index));
  if (choice.turn_deg != app::TurnDeg{}) caption += ", oblique";
  if (choice.slab.slices > 1)
    caption +=
        text(", {} of {}", kBlendWords[static_cast<std::size_t>(choice.slab.blend)], choice.slab.slices);
  set_badge(picture->reduction > 1 ? "Reduced, reading…" : "");
  set_caption(caption, kAxisColours[plane_.normal]);
  layer_->set_slice(grid.slice(choice.index, plane_.normal));
  show_picture(std::move(picture), ImageFrame::of_slice(grid, plane_), viewer_->window());
  on_picture();
}

}  // namespace recon::gui
