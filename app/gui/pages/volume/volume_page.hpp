#pragma once

#include <QLabel>
#include <QSlider>

#include "app/gui/models/workspace.hpp"
#include "app/gui/pages/volume/slice_pane.hpp"
#include "app/gui/render/render_view.hpp"
#include "app/gui/widgets/tool_row.hpp"

namespace recon::gui {

/// Shows three linked slices and the 3D view, with the tools that work on them.
class VolumePage : public QWidget {
  Q_OBJECT

 public:
  explicit VolumePage(Workspace& workspace);

 Q_SIGNALS:
  void tool_chosen(recon::gui::Tool tool);

 private:
  [[nodiscard]] QWidget* make_slice(Markings& markings, int plane);
  [[nodiscard]] QWidget* make_3d();
  void choose_tool();
  void describe(int plane, VoxelIndex voxel);
  void show_frames();
  void show_3d();

  Viewer* viewer_;
  std::array<SlicePane*, 3> panes_{};
  RenderView* render_;
  ToolRow* tools_;
  QSlider* frame_;
  QLabel* frame_label_;
  QLabel* hint_;
  QLabel* readout_;
};

}  // namespace recon::gui
