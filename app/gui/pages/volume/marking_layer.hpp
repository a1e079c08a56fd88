#pragma once

#include "app/gui/models/markings.hpp"
#include "app/gui/pages/volume/tool.hpp"
#include "app/gui/widgets/image_view.hpp"

namespace recon::gui {

/// Draws the markings on a slice, and lets the user draw and edit them there. It belongs to the view.
class MarkingLayer : public QObject {
 public:
  /// `plane` is an index into kPlanes.
  MarkingLayer(ImageView& view, const Viewer& viewer, Markings& markings, int plane);

  /// Call this for each new picture, with the grid of its pixels.
  void set_slice(const VolumeGrid& slice);
  void draw(QPainter& painter);

  /// Takes hold of a handle there, or else begins a marking if the tool makes them.
  void grab(QPointF position, Tool tool);
  /// Returns false if the gesture is not for a marking.
  bool drag(QLineF drag, bool finished);

 private:
  struct Grip {
    Index marking;
    app::Marking before;
    /// This is the point that is dragged. Past the last point is the handle that moves all. A new marking has
    /// none.
    std::optional<std::size_t> handle;
  };

  [[nodiscard]] Vec3 point_at(QPointF position) const;
  [[nodiscard]] QPointF position_of(Vec3 point) const;
  [[nodiscard]] bool lies_in_slice(const app::Marking& marking) const;
  [[nodiscard]] std::vector<QPointF> handles_of(const app::Marking& marking) const;
  [[nodiscard]] QPolygonF outline_of(const app::Marking& marking) const;
  [[nodiscard]] std::vector<Vec3> new_points(app::Marking::Kind kind, QLineF drag) const;
  [[nodiscard]] std::vector<Vec3> moved_points(const app::Marking& before, std::size_t handle,
                                               QLineF drag) const;
  void tint_material(QPainter& painter, const QPolygonF& outline, double threshold);
  void draw_label(QPainter& painter, Index index, const QPolygonF& outline) const;

  ImageView* view_;
  const Viewer* viewer_;
  Markings* markings_;
  int plane_index_;
  Plane plane_;
  VolumeGrid slice_;
  std::optional<Grip> grip_;
  bool has_moved_ = false;
  QImage material_;  // This marks the pixels from the threshold below on.
  double material_threshold_ = 0;
};

}  // namespace recon::gui
