#include "app/gui/pages/volume/volume_page.hpp"

#include <QToolButton>

#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"

namespace recon::gui {
namespace {

/// These are in the order of Tool.
constexpr std::array kVolumeTools{
    ToolRow::Words{"Crosshair", "C", "Double-click a view to fill the window."},
    ToolRow::Words{"Contrast", "W", "Drag up to brighten, and left for more contrast."},
    ToolRow::Words{"Turn", "T", "Drag along a feature to lay the slices along it."},
    ToolRow::Words{"Clip", "X", "Drag the box's handles to cut the 3D view open."},
    ToolRow::Words{"Ruler", "R", "Drag from one end to the other."},
    ToolRow::Words{"Angle", "A", "Drag from the vertex, and then move the other arm."},
    ToolRow::Words{"Profile", "P", "Drag a line for the values along it."},
    ToolRow::Words{"Circle", "O", "Drag from the centre to the rim."},
    ToolRow::Words{"Box", "B", "Drag from one corner to the opposite one."},
    ToolRow::Words{"Sphere", "S", "Drag from the centre to the rim."}};

/// All views have a strip of this height below them, so that they line up.
constexpr int kBelowAViewPixels = 22;

}  // namespace

VolumePage::VolumePage(Workspace& workspace)
    : viewer_(&workspace.viewer),
      render_(new RenderView(workspace.environment.graphics_problem)),
      tools_(new ToolRow(kVolumeTools, "")),
      frame_(slider("Frame", "Which volume of the time series is shown")),
      frame_label_(label()),
      hint_(label(tools_->hint(), "muted")),
      readout_(
          named(label("", "muted"), "Readout", "The voxel under the pointer, or else under the crosshair")) {
  for (QLabel* words : {readout_, hint_}) words->setMinimumWidth(1);
  QSplitter* upper = splitter(Qt::Horizontal, {{make_slice(workspace.markings, 0), 1}, {make_3d(), 1}});
  QSplitter* lower = splitter(
      Qt::Horizontal, {{make_slice(workspace.markings, 1), 1}, {make_slice(workspace.markings, 2), 1}});
  setLayout(column({holder(row({tools_, {}, frame_label_, {frame_, 3}}, 4)),
                    {splitter(Qt::Vertical, {{upper, 8}, {lower, 7}}), 1},
                    holder(row({readout_, {}, hint_}, 3))},
                   0, 0));

  connect(tools_, &ToolRow::changed, this, &VolumePage::choose_tool);
  connect(frame_, &QSlider::valueChanged, viewer_, &Viewer::show_frame);
  connect(viewer_, &Viewer::volume_changed, this, &VolumePage::show_frames);
  connect(viewer_, &Viewer::cursor_moved, this, [this] { describe(0, viewer_->cursor()); });
  for (const auto signal : {&Viewer::volume_changed, &Viewer::look_changed, &Viewer::cursor_moved})
    connect(viewer_, signal, this, &VolumePage::show_3d);
  connect(&viewer_->grey(), &GreyWindow::changed, this, &VolumePage::show_3d);
}

QWidget* VolumePage::make_slice(Markings& markings, int plane) {
  SlicePane* pane = panes_[plane] = new SlicePane(*viewer_, markings, plane);
  if (plane == 0) pane->on_picture = [this] { describe(0, viewer_->cursor()); };
  connect(pane, &ImageView::hovered, this, [=, this](std::optional<QPointF> at) {
    describe(plane, at ? pane->voxel_at(*at) : viewer_->cursor());
  });

  const int axis = kPlanes[plane].normal;
  QSlider* position = slider(text("Position {}", "xyz"[axis]), "Which slice is shown");
  position->setFixedHeight(kBelowAViewPixels);
  connect(position, &QSlider::valueChanged, this, [this, axis](int index) {
    VoxelIndex cursor = viewer_->cursor();
    cursor[axis] = index;
    viewer_->set_cursor(cursor);
  });
  for (const auto signal : {&Viewer::look_changed, &Viewer::cursor_moved}) {
    connect(viewer_, signal, this, [=, this] {
      const QSignalBlocker quiet(position);
      position->setMaximum(static_cast<int>(viewer_->slice_grid().size[axis] - 1));
      position->setValue(static_cast<int>(viewer_->cursor()[axis]));
    });
  }
  return holder(column({{pane, 1}, position}, 0, 0));
}

QWidget* VolumePage::make_3d() {
  QBoxLayout* directions = row({{}}, 0, 2);
  constexpr OrbitCamera kCorner;
  for (const auto& [name, azimuth_deg, elevation_deg] :
       {std::tuple{"Front", 0.0, 0.0},
        {"Side", 90, 0},
        {"Top", 0, 90},
        {"Corner", kCorner.azimuth_deg, kCorner.elevation_deg}}) {
    auto* choice = named(new QToolButton, name, "Looks at the whole volume from there");
    choice->setText(name);
    choice->setAutoRaise(true);
    choice->setFixedHeight(kBelowAViewPixels);
    connect(choice, &QToolButton::clicked, this,
            [=, this] { render_->look_from(azimuth_deg, elevation_deg); });
    directions->addWidget(choice);
  }
  directions->addStretch(1);
  return holder(column({{render_, 1}, holder(directions)}, 0, 0));
}

void VolumePage::choose_tool() {
  const auto tool = tools_->chosen<Tool>();
  // The box follows the volume's own axes.
  if (tool == Tool::clip) viewer_->set_look("Turn the slices", &Look::turn_deg, {});
  for (SlicePane* pane : panes_) pane->set_tool(tool);
  hint_->setText(tools_->hint());
  Q_EMIT tool_chosen(tool);
}

void VolumePage::describe(int plane, VoxelIndex voxel) {
  const SlicePane& pane = *panes_[plane];
  if (!viewer_->volume() || pane.picture() == nullptr) return;
  const VolumeGrid& grid = viewer_->volume()->grid();
  const Vec3 at = viewer_->slice_grid().position(voxel[0], voxel[1], voxel[2]);
  const auto [i, j, k] = voxel_near(grid, at);
  const float value = pane.picture()->at(static_cast<double>(voxel[kPlanes[plane].across]),
                                         static_cast<double>(voxel[kPlanes[plane].up]));
  const QString place = text("{0:.{3}f}, {1:.{3}f}, {2:.{3}f} mm", at.x, at.y, at.z, app::decimals_for(grid));
  const char* kind = pane.is_plain() ? "" : "shown as ";
  readout_->setText(
      viewer_->name() + " · " +
      (value == app::kOutside
           ? place + " is outside the volume"
           : text("voxel {}, {}, {} at {}: {}{:.5g}{}", i, j, k, place.toStdString(),
                  pane.picture()->reduction > 1 ? "about " : kind, value, viewer_->volume()->unit_suffix())));
}

void VolumePage::show_frames() {
  const auto& [frames, own] = viewer_->frames();
  const QSignalBlocker quiet(frame_);
  frame_->setMaximum(static_cast<int>(frames.size()) - 1);
  if (!frame_->isSliderDown()) frame_->setValue(static_cast<int>(own));
  frame_label_->setText(text("Frame {}", own));
  frame_->setVisible(!frames.empty());
  frame_label_->setVisible(!frames.empty());
}

void VolumePage::show_3d() {
  const auto& volume = viewer_->volume();
  const Look& look = viewer_->look();
  app::VoxelBox box = volume ? viewer_->clip_box() : app::VoxelBox{};
  if (const int axis = look.cut_axis; volume && axis >= 0) {
    // The side that faces the first camera is cut away.
    const Index at = std::clamp(voxel_near(volume->grid(), viewer_->cursor_mm())[axis], box[axis].begin,
                                box[axis].end - 1);
    const bool faces_camera = dot(OrbitCamera{}.backward(), VolumeGrid{}.axes[axis]) > 0;
    box[axis] = faces_camera ? Range{box[axis].begin, at + 1} : Range{at, box[axis].end};
  }
  render_->show_volume(volume, {look.transfer, look.opacity, viewer_->window(), box}, viewer_->grey().unit());
}

}  // namespace recon::gui
