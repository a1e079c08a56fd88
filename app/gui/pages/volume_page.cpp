#include "app/gui/pages/volume_page.hpp"

#include <QToolButton>

#include "app/gui/pages/window_control.hpp"
#include "app/gui/text.hpp"
#include "app/gui/widgets/layout.hpp"

namespace recon::gui {
namespace {

struct ToolWords {
  const char* name;
  const char* key;
  const char* hint;
};

/// These are in the order of Tool.
constexpr std::array kTools{
    ToolWords{"Crosshair", "C",
              "Click a slice to move the crosshair. Double-click a view to fill the window."},
    ToolWords{"Ruler", "R", "Drag along a slice for a length and the profile."},
    ToolWords{"Box", "B", "Drag a box on a slice for its mean and deviation."}};

Plot::Series words_only(const QString& words) {
  Plot::Series series;
  series.title = words;
  return series;
}

}  // namespace

VolumePage::VolumePage(Workspace& workspace)
    : viewer_(&workspace.viewer),
      render_(new RenderView(workspace.environment.graphics_problem)),
      opacity_(slider("Opacity", "How opaque the 3D view is")),
      readout_(
          named(label("", "muted"), "Readout", "The voxel under the pointer, or else under the crosshair")) {
  for (std::size_t n = 0; n < 3; ++n) {
    SlicePane* pane = panes_[n] = new SlicePane(*viewer_, kPlanes[n]);
    connect(pane, &SlicePane::measured, this, [this, pane] { show_measure(*pane); });
    connect(pane, &ImageView::hovered, this, [this, pane](std::optional<QPointF> at) {
      describe(*pane, at ? pane->voxel_at(*at) : viewer_->cursor());
    });
  }
  readout_->setMinimumWidth(1);
  QSplitter* upper = splitter(Qt::Horizontal, {{panes_[0], 1}, {render_, 1}});
  QSplitter* lower = splitter(Qt::Horizontal, {{panes_[1], 1}, {panes_[2], 1}});
  QSplitter* plots = splitter(Qt::Horizontal, {{new WindowControl(*viewer_), 1}, {measure_, 1}});
  setLayout(column({make_controls(),
                    {splitter(Qt::Vertical, {{upper, 9}, {lower, 7}, {plots, 4}}), 1},
                    holder(row({readout_}, 4))},
                   0, 0));

  connect(viewer_, &Viewer::volume_changed, this, [this] {
    render_->show_volume(viewer_->volume());
    if (std::ranges::none_of(panes_, [](const SlicePane* pane) { return pane->mark().has_value(); }))
      choose_tool();
  });
  for (const auto signal : {&Viewer::volume_changed, &Viewer::cursor_moved}) {
    connect(viewer_, signal, this, [this] { describe(*panes_[0], viewer_->cursor()); });
  }
  for (const auto signal : {&Viewer::volume_changed, &Viewer::window_changed})
    connect(viewer_, signal, this, &VolumePage::style_render);
  connect(viewer_, &Viewer::cursor_moved, this, [this] {
    if (clip_->currentIndex() > 0) style_render();
  });
}

QWidget* VolumePage::make_controls() {
  QBoxLayout* line = row({}, 6, 4);
  for (int n = 0; const ToolWords& tool : kTools) {
    auto* choice = named(new QToolButton, tool.name, QString("%1 (%2)").arg(tool.hint, tool.key));
    choice->setText(tool.name);
    choice->setShortcut(QKeySequence(tool.key));
    choice->setCheckable(true);
    choice->setProperty("role", "choice");
    choice->setChecked(n == 0);
    tools_.addButton(choice, n++);
    line->addWidget(choice);
  }
  named(preset_, "3D preset", "The colours and opacities of the 3D view, over the grey window")
      ->addItems(preset_names());
  named(clip_, "Clipping", "Cuts the 3D view open at the crosshair")
      ->addItems({"No cut", "Cut at x", "Cut at y", "Cut at z"});
  opacity_->setRange(1, 100);
  opacity_->setValue(50);
  opacity_->setFixedWidth(90);
  line->addLayout(row({{}, label("3D"), preset_, clip_, label("Opacity"), opacity_}), 1);

  connect(&tools_, &QButtonGroup::idClicked, this, &VolumePage::choose_tool);
  for (const QComboBox* box : {preset_, clip_})
    connect(box, &QComboBox::currentIndexChanged, this, &VolumePage::style_render);
  connect(opacity_, &QSlider::valueChanged, this, &VolumePage::style_render);
  return holder(line);
}

void VolumePage::choose_tool() {
  for (SlicePane* pane : panes_) pane->set_tool(static_cast<Tool>(tools_.checkedId()));
  measure_->show_series(words_only(kTools[tools_.checkedId()].hint));
}

void VolumePage::show_measure(const SlicePane& pane) {
  for (SlicePane* other : panes_) {
    if (other != &pane) other->clear_mark();
  }
  const QLineF mark = pane.mark().value_or(QLineF());
  const app::Picture& picture = *pane.picture();
  const char* unit = viewer_->volume()->unit_suffix();
  if (static_cast<Tool>(tools_.checkedId()) == Tool::ruler) {
    const double length = pane.length_mm(mark);
    const LengthUnit scale = pane.length_unit();
    measure_->show_series({text("Profile along {}, in {}", scale.format(length).toStdString(),
                                viewer_->volume()->file().layout().hounsfield() ? "HU" : "1/mm"),
                           app::line_profile(picture, {mark.x1(), mark.y1()}, {mark.x2(), mark.y2()}), 0,
                           length * scale.per_mm, scale.name, false, true,
                           length * scale.per_mm < 1e4 ? 4 : 6});
    return;
  }
  const auto [columns, rows] = pane.box_of(mark);
  const app::BoxFigures figures = app::measure_box(picture, columns, rows);
  measure_->show_series(
      words_only(text("Mean {:.5g}{}\nDeviation {:.3g}{}\nover {} × {} voxels", figures.mean, unit,
                      figures.deviation, unit, columns.size(), rows.size())));
}

void VolumePage::describe(const SlicePane& pane, VoxelIndex voxel) {
  if (!viewer_->volume() || pane.picture() == nullptr) return;
  const VolumeGrid& grid = viewer_->volume()->grid();
  const Vec3 at = grid.position(voxel[0], voxel[1], voxel[2]);
  const Plane plane = kPlanes[std::ranges::find(panes_, &pane) - panes_.begin()];
  const float value =
      pane.picture()->at(static_cast<double>(voxel[plane.across]), static_cast<double>(voxel[plane.up]));
  readout_->setText(viewer_->name() +
                    text(" · voxel {0}, {1}, {2} at {3:.{6}f}, {4:.{6}f}, {5:.{6}f} mm: {7}{8:.5g}{9}",
                         voxel[0], voxel[1], voxel[2], at.x, at.y, at.z, app::decimals_for(grid),
                         pane.picture()->reduction > 1 ? "about " : "", value,
                         viewer_->volume()->unit_suffix()));
}

void VolumePage::style_render() {
  const int axis = clip_->currentIndex() - 1;
  render_->set_style({preset_->currentIndex(), opacity_->value() / 100.0, viewer_->window(), axis,
                      viewer_->cursor()[std::max(axis, 0)]});
}

}  // namespace recon::gui
