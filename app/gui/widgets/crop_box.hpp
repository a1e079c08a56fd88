#pragma once

#include "app/gui/widgets/image_view.hpp"

namespace recon::gui {

/// Shows a box of voxels on a slice, with all else dimmed. Dragging a handle moves its edges, dragging within
/// the box moves it, and dragging elsewhere draws a new one.
class CropBox : public QObject {
 public:
  using Moved = std::function<void(const app::VoxelBox& box, bool finished)>;

  /// It belongs to the view, whose overlay must call draw().
  CropBox(ImageView& view, Moved moved);

  /// With no box, it is hidden and ignores the pointer. `index` is that of the slice.
  void show(std::optional<app::VoxelBox> box, Plane plane, Index index);
  void draw(QPainter& painter) const;

 private:
  /// Along each of the slice's axes, a handle is at the first edge (-1), at the last (1), or between them
  /// (0).
  using Handle = std::array<int, 2>;

  [[nodiscard]] QPointF position_of(Handle handle) const;
  void grab(QPointF pointer);
  void drag(QLineF drag, bool finished);

  ImageView* view_;
  Moved moved_;
  bool shown_ = false;
  app::VoxelBox box_;
  Plane plane_{};
  Index index_ = 0;
  app::VoxelBox before_drag_;
  std::optional<Handle> grabbed_;  // The one in the middle stands for the whole box.
};

}  // namespace recon::gui
