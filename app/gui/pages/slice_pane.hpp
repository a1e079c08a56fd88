#pragma once

#include "app/gui/models/viewer.hpp"
#include "app/gui/widgets/image_view.hpp"

namespace recon::gui {

enum class Tool : std::uint8_t { crosshair, ruler, box };

/// Shows one of the viewer's three slices. It shows what is in memory at once, and then the full resolution
/// from disk.
class SlicePane : public ImageView {
  Q_OBJECT

 public:
  SlicePane(Viewer& viewer, Plane plane);

  void set_tool(Tool tool);
  /// Returns what was last dragged with the ruler or the box.
  [[nodiscard]] const std::optional<QLineF>& mark() const { return mark_; }
  void clear_mark();
  [[nodiscard]] double length_mm(const QLineF& line) const;
  [[nodiscard]] VoxelIndex voxel_at(QPointF position) const;

 Q_SIGNALS:
  /// The mark, the picture under it or its scale has changed.
  void measured();

 protected:
  void resizeEvent(QResizeEvent* /*event*/) override { measure_again(); }

 private:
  void measure_again();
  void load();
  void present(std::shared_ptr<const app::Picture> picture);
  void draw_marks(QPainter& painter) const;

  Viewer* viewer_;
  Plane plane_;
  Index index_ = -1;
  Tool tool_ = Tool::crosshair;
  std::optional<QLineF> mark_;
  Background work_;
};

}  // namespace recon::gui
