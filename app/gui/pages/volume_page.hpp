#pragma once

#include <QButtonGroup>
#include <QComboBox>
#include <QLabel>
#include <QSlider>

#include "app/gui/models/workspace.hpp"
#include "app/gui/pages/slice_pane.hpp"
#include "app/gui/render/render_view.hpp"
#include "app/gui/widgets/plot.hpp"

namespace recon::gui {

/// Shows three linked slices and the 3D view, with the grey window and the measuring tools.
class VolumePage : public QWidget {
 public:
  explicit VolumePage(Workspace& workspace);

 private:
  [[nodiscard]] QWidget* make_controls();
  void choose_tool();
  void show_measure(const SlicePane& pane);
  void describe(const SlicePane& pane, VoxelIndex voxel);
  void style_render();

  Viewer* viewer_;
  std::array<SlicePane*, 3> panes_{};
  RenderView* render_;
  QButtonGroup tools_;
  QComboBox* preset_ = new QComboBox;
  QSlider* opacity_;
  QComboBox* clip_ = new QComboBox;
  Plot* measure_ = new Plot("Measurement");
  QLabel* readout_;
};

}  // namespace recon::gui
