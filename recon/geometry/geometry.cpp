#include "recon/geometry/geometry.hpp"

#include <utility>

#include "recon/core/math.hpp"
#include "recon/geometry/cylinder.hpp"
#include "recon/geometry/field_of_view.hpp"

namespace recon {
namespace {

void lean_axis(Geometry& geometry, double lean_deg) {
  for (View& view : geometry.views) {
    const Vec3 across = unit(cross(-view.source, {0, 0, 1}));
    for (Vec3* part : {&view.source, &view.center, &view.column_step, &view.row_step})
      *part = rotated(*part, across, radians(lean_deg));
  }
}

/// The feed follows the turns that have been made, whichever way they go, and is 0 half-way.
void feed_along_axis(Geometry& geometry, double feed_per_turn_mm, std::span<const double> angles_deg) {
  std::vector<double> turns(angles_deg.size());
  // Angles that stay within one turn have been wrapped round.
  const auto [least, most] = std::ranges::minmax(angles_deg);
  for (std::size_t n = 1; n < turns.size(); ++n) {
    const double step = angles_deg[n] - angles_deg[n - 1];
    turns[n] = turns[n - 1] + (most - least > 360 ? step : std::remainder(step, 360)) / 360;
  }
  for (std::size_t n = 0; n < turns.size(); ++n) {
    const Vec3 rise{0, 0, (turns.back() < 0 ? -1 : 1) * feed_per_turn_mm * (turns[n] - turns.back() / 2)};
    View& view = geometry.views[n];
    view.source = view.source + rise;
    view.center = view.center + rise;
  }
}

}  // namespace

std::array<Vec3, 4> Geometry::corners(const View& view) const {
  const Vec3 right = static_cast<double>(size.columns) / 2 * view.column_step;
  const Vec3 down = static_cast<double>(size.rows) / 2 * view.row_step;
  return {view.center - right - down, view.center + right - down, view.center + right + down,
          view.center - right + down};
}

std::array<double, 2> Geometry::locate(const View& view, Vec3 point) const {
  const Vec3 ray = point - view.source;
  const Vec3 first = pixel(view, 0, 0) - view.source;
  const double w = dot(cross(view.column_step, view.row_step), ray);
  return {dot(cross(view.row_step, first), ray) / w, dot(cross(first, view.column_step), ray) / w};
}

std::array<Vec3, 4> Geometry::outline(const View& view) const {
  std::array<Vec3, 4> points = corners(view);
  if (!is_curved()) return points;
  const Cylinder cylinder(view);
  for (Vec3& point : points) {
    const double angle = cylinder.angle_of(point - view.source);
    point = point + cylinder.radius_mm * (math::tan(angle) - angle) * cylinder.across;
  }
  return points;
}

Ray Geometry::ray(const View& view, double column, double row) const {
  const Vec3 unrolled = pixel(view, column, row) - view.source;
  if (!is_curved()) return {view.source, unrolled};
  const Cylinder cylinder(view);
  const double angle = cylinder.angle_of(unrolled);
  return {view.source,
          cylinder.radius_mm * (math::cos(angle) * cylinder.beam + math::sin(angle) * cylinder.across) +
              Vec3{0, 0, unrolled.z}};
}

std::array<double, 2> Geometry::pixel_hit_by(const View& view, Vec3 direction) const {
  if (!is_curved()) return locate(view, view.source + direction);
  const auto [beam_direction, across, radius_mm] = Cylinder(view);
  const double angle = math::atan(dot(direction, across) / dot(direction, beam_direction));
  const Vec3 rise{0, 0, std::abs(radius_mm) * direction.z / math::hypot(direction.x, direction.y)};
  return locate(view, view.source + radius_mm * (beam_direction + angle * across) + rise);
}

std::array<Ray, 4> Geometry::corner_rays(const View& view) const {
  std::array<Ray, 4> rays;
  std::ranges::transform(outline(view), rays.begin(),
                         [&](Vec3 corner) { return Ray{view.source, corner - view.source}; });
  return rays;
}

std::vector<Index> Geometry::views_for(const VolumeGrid& box) const {
  const auto reaches = [&](const HalfSpace& side) {
    double deepest = side.depth(box.center_mm);
    for (int axis = 0; axis < 3; ++axis)
      deepest += std::abs(dot(side.normal, box.step(axis))) * box.middle(axis);
    return deepest >= 0;
  };
  std::vector<Index> seeing;
  for (Index n = 0; n < view_count(); ++n) {
    if (std::ranges::all_of(view_pyramid(*this, views[n]), reaches)) seeing.push_back(n);
  }
  return seeing;
}

Range Geometry::rows_for(const VolumeGrid& box) const {
  const Range all{0, size.rows};
  auto low = static_cast<double>(all.end);
  double high = 0;
  for (const View& view : views) {
    const Vec3 normal = cross(view.column_step, view.row_step);
    for (Index corner = 0; corner < 8; ++corner) {
      const auto side = [&](int axis) { return (corner >> axis) % 2 == 0 ? -1 : box.size[axis]; };
      const Vec3 point = box.position(side(0), side(1), side(2));
      if (dot(point - view.source, normal) * dot(view.center - view.source, normal) <= 0) return all;
      const double row = std::clamp(locate(view, point)[1], 0.0, static_cast<double>(all.end));
      low = std::min(low, row);
      high = std::max(high, row);
    }
  }
  return Range{static_cast<Index>(low), static_cast<Index>(high) + 2}.clamped(all.end);
}

void Geometry::rescale_pixels(ImageSize new_size, double across, double down) {
  size = new_size;
  for (View& view : views) view = {view.source, view.center, across * view.column_step, down * view.row_step};
}

void Geometry::translate(Vec3 step) {
  for (View& view : views) view = {view.source + step, view.center + step, view.column_step, view.row_step};
}

void Geometry::reorient(Orientation orientation) {
  size = orientation.applied_to(size);
  for (View& view : views) {
    if (orientation.transpose) std::swap(view.column_step, view.row_step);
    if (orientation.flip_columns) view.column_step = -view.column_step;
    if (orientation.flip_rows) view.row_step = -view.row_step;
  }
}

void Geometry::crop(Crop edges) {
  size = edges.applied_to(size);
  shift_image(static_cast<double>(edges.right - edges.left) / 2,
              static_cast<double>(edges.bottom - edges.top) / 2);
}

void Geometry::shift_image(double columns, double rows) {
  for (View& view : views) view.shift_image(columns, rows);
}

void CircularScan::move_source_far_away(ImageSize size, double axis_to_detector_mm) {
  // The rays then spread by a millionth, and a double still holds the source's place to a millionth of a
  // pixel.
  constexpr double kWidthsAway = 1 << 20;
  beam = Beam::parallel;
  source_to_axis_mm = kWidthsAway * std::max(static_cast<double>(size.columns) * pixel_mm[0],
                                             static_cast<double>(size.rows) * pixel_mm[1]);
  source_to_detector_mm = source_to_axis_mm + axis_to_detector_mm;
  for (double& pitch : pixel_mm) pitch *= source_to_detector_mm / source_to_axis_mm;
}

Geometry circular_geometry(const CircularScan& scan, ImageSize size, std::span<const double> angles_deg) {
  constexpr Vec3 kUp{0, 0, 1};
  const double tilt = radians(scan.axis_tilt_deg);
  const double slant = radians(scan.detector_slant_deg);
  const double lean = radians(scan.detector_lean_deg);
  Geometry geometry{size, {}, scan.beam, scan.shape};
  for (const double angle_deg : angles_deg) {
    const double angle = radians(std::fmod(angle_deg, 360));
    const Vec3 across{math::cos(angle), math::sin(angle), 0};
    const Vec3 beam = cross(kUp, across);
    const Vec3 right = math::cos(slant) * across + math::sin(slant) * beam;
    const Vec3 up = math::cos(lean) * kUp + math::sin(lean) * cross(kUp, right);
    geometry.views.push_back({
        .source = -scan.source_to_axis_mm * beam,
        .center = (scan.source_to_detector_mm - scan.source_to_axis_mm) * beam,
        .column_step = scan.pixel_mm[0] * (math::cos(tilt) * right + math::sin(tilt) * up),
        .row_step = scan.pixel_mm[1] * (math::sin(tilt) * right - math::cos(tilt) * up),
    });
  }
  geometry.shift_image(scan.axis_column_px - static_cast<double>(size.columns - 1) / 2,
                       scan.central_row_px - static_cast<double>(size.rows - 1) / 2);
  if (scan.axis_lean_deg != 0) lean_axis(geometry, scan.axis_lean_deg);
  if (scan.feed_per_turn_mm != 0 && !angles_deg.empty())
    feed_along_axis(geometry, scan.feed_per_turn_mm, angles_deg);
  return geometry;
}

}  // namespace recon
