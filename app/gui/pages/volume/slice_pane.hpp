#pragma once

#include "app/gui/models/markings.hpp"
#include "app/gui/pages/volume/tool.hpp"
#include "app/gui/widgets/crop_box.hpp"

namespace recon::gui {

class MarkingLayer;

/// Shows one of the viewer's three slices. It shows what is in memory at once, and then the full resolution
/// from disk.
class SlicePane : public ImageView {
 public:
  /// `plane` is an index into kPlanes.
  SlicePane(Viewer& viewer, Markings& markings, int plane);

  void set_tool(Tool tool);
  [[nodiscard]] VoxelIndex voxel_at(QPointF position) const;
  /// Says whether each pixel is one of the volume's own voxels.
  [[nodiscard]] bool is_plain() const { return shown_.turn_deg == app::TurnDeg{} && shown_.slab.slices == 1; }

  /// This is called whenever the picture has changed.
  std::function<void()> on_picture = [] {};

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  struct Choice {
    Index index = -1;
    app::TurnDeg turn_deg{};
    app::ThickSlab slab;

    bool operator==(const Choice&) const = default;
  };

  void follow_look();
  void load();
  void resample(const std::shared_ptr<const app::OpenVolume>& volume);
  void present(std::shared_ptr<const app::Picture> picture, const VolumeGrid& grid, const Choice& choice);
  void drag(QLineF drag, bool finished);

  Viewer* viewer_;
  Markings* markings_;
  Plane plane_;
  Choice wanted_;
  Choice shown_;
  Tool tool_ = Tool::crosshair;
  QLineF turning_line_;
  CropBox* clip_;
  MarkingLayer* layer_;
  bool picture_due_ = false;  // It is allowed to arrive, or steady scrolling would never show one.
  Background work_;
};

}  // namespace recon::gui
