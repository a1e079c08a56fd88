#pragma once

#include "app/core/previews/previewer.hpp"
#include "app/gui/models/grey_window.hpp"
#include "app/gui/widgets/crop_box.hpp"

namespace recon::gui {

enum class PreviewTool : std::uint8_t { profile, contrast, turn, crop };

/// Shows one slice of the volume to come, and what the chosen tool draws on it.
class PreviewPane : public ImageView {
  Q_OBJECT

 public:
  PreviewPane(const QString& name, GreyWindow& grey);

  void show_slice(std::shared_ptr<const app::PreviewSlice> slice, const app::SliceRequest& request);
  void set_tool(PreviewTool tool);
  /// Marks where the other slices lie, as shares of the grid.
  void set_crosshair(std::optional<std::array<double, 3>> position);
  /// Shows a box that is being dragged in another pane.
  void show_box(const app::VoxelBox& box);

  /// These need a picture.
  [[nodiscard]] const VolumeGrid& grid() const { return slice_->grid; }
  [[nodiscard]] Plane plane() const { return plane_; }
  /// This is the line of the profile. It is null if there is none.
  [[nodiscard]] QLineF line() const { return line_; }
  [[nodiscard]] QPointF line_mm() const {
    return {line_.dx() * frame().pixel_mm[0], line_.dy() * frame().pixel_mm[1]};
  }
  void clear_line();

 Q_SIGNALS:
  void clicked(QPointF position);
  void line_changed();
  /// The line that has been drawn is to be level or upright.
  void levelled();
  void cropped(const recon::app::VoxelBox& box, bool finished);

 private:
  void drag_line(QLineF drag, bool finished);

  GreyWindow* grey_;
  std::shared_ptr<const app::PreviewSlice> slice_;
  Plane plane_{};
  bool has_surroundings_ = false;
  PreviewTool tool_ = PreviewTool::profile;
  std::optional<std::array<double, 3>> crosshair_;
  QLineF line_;
  CropBox* crop_;
};

}  // namespace recon::gui
