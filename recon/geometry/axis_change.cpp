#include "recon/geometry/axis_change.hpp"

#include "recon/core/math.hpp"

namespace recon {

Vec3 axis_point_in_beam(const View& view, const Orbit& orbit) {
  Vec3 ray = unit(cross(view.column_step, view.row_step));
  if (norm(flattened(ray, orbit.axis)) < 0.05) ray = view.center - view.source;
  const Vec3 inwards = flattened(orbit.center - view.source, orbit.axis);
  const Vec3 passing = view.source + dot(inwards, inwards) / dot(ray, inwards) * ray;
  return flattened(orbit.center, orbit.axis) + dot(passing, orbit.axis) * orbit.axis;
}

void change_lean(Geometry& geometry, Orbit& orbit, double lean_deg) {
  const Vec3 pivot = axis_point_in_beam(geometry.views.front(), orbit);
  for (View& view : geometry.views) {
    const Vec3 across = unit(cross(pivot - view.source, orbit.axis));
    const auto turned = [&](Vec3 v) { return rotated(v, across, radians(lean_deg)); };
    view = {pivot + turned(view.source - pivot), pivot + turned(view.center - pivot),
            turned(view.column_step), turned(view.row_step)};
  }
  const Vec3 source = geometry.views.front().source - pivot;
  orbit.center = pivot + dot(source, orbit.axis) * orbit.axis;
  orbit.radius_mm = norm(flattened(source, orbit.axis));
}

void change_axis(Geometry& geometry, const Orbit& orbit, AxisChange change) {
  const double cosine = math::cos(radians(change.tilt_deg));
  const double sine = math::sin(radians(change.tilt_deg));
  const auto height = [&](const View& view) { return dot(view.source - orbit.center, orbit.axis); };
  const bool travels = std::abs(height(geometry.views.back()) - height(geometry.views.front())) >
                       norm(geometry.views.front().row_step);
  const bool leans = std::abs(mean_lean_rad(geometry, orbit)) > kLeastLaminographyLean;
  for (View& view : geometry.views) {
    const Vec3 level = orbit.center + (travels ? height(view) : 0) * orbit.axis;
    const auto [column, row] = geometry.locate(view, leans ? axis_point_in_beam(view, orbit) : level);
    const Vec3 pivot = geometry.pixel(view, column, row);
    const Vec3 right = unit(view.column_step);
    const Vec3 down = unit(view.row_step);
    view.column_step = norm(view.column_step) * (cosine * right - sine * down);
    view.row_step = norm(view.row_step) * (sine * right + cosine * down);
    view.center = view.center + (pivot - geometry.pixel(view, column + change.columns, row));
  }
}

void reverse_rotation(Geometry& geometry, const Orbit& orbit) {
  const std::vector<double> angles = source_angles(geometry, orbit);
  for (std::size_t n = 0; n < angles.size(); ++n) {
    const auto turned = [&](Vec3 v) { return rotated(v, orbit.axis, -2 * angles[n]); };
    View& view = geometry.views[n];
    view = {orbit.center + turned(view.source - orbit.center),
            orbit.center + turned(view.center - orbit.center), turned(view.column_step),
            turned(view.row_step)};
  }
}

}  // namespace recon
