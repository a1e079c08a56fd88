#include "recon/analytic/fan.hpp"

#include "recon/core/error.hpp"
#include "recon/core/math.hpp"

namespace recon {

Fan measure_fan(const Geometry& geometry, const Orbit& orbit, std::span<const View> views) {
  Fan fan;
  const double share = 0.5 / static_cast<double>(views.size());
  for (const View& view : views) {
    const Vec3 beam = unit(flattened(orbit.center - view.source, orbit.axis));
    const Vec3 across = cross(beam, orbit.axis);
    const auto corners = geometry.outline(view);
    for (std::size_t n = 0; n < 4; ++n) {
      const Vec3 ray = corners[n] - view.source;
      const bool on_right = n == 1 || n == 2;
      const double reach = math::atan2(dot(ray, across), dot(ray, beam)) * (on_right ? 1 : -1);
      (on_right ? fan.right : fan.left) += share * reach;
      fan.least = std::min(fan.least, reach);
    }
  }
  return fan;
}

void require_axis_in_sight(const Fan& fan) {
  if (fan.narrow() > 0 && (fan.least > 0 || !fan.is_offset())) return;
  throw InputError(
      "the rotation axis runs off the detector, so the middle of the sample was never seen. Check "
      "geometry.axis_column_px, geometry.axis_tilt_deg and projections.crop_px");
}

OpenEdges opposite_offsets(const Geometry& geometry, const Orbit& orbit) {
  // No wobble makes one side of the fan this many times wider than the other.
  constexpr double kBeyondWobble = 2;
  OpenEdges edges;
  OpenEdges clear;
  bool always_offset = true;
  for (const View& view : geometry.views) {
    const Fan fan = measure_fan(geometry, orbit, {&view, 1});
    edges.push_back(fan.near_edge());
    if (fan.wide() > kBeyondWobble * fan.narrow()) clear.push_back(fan.near_edge());
    always_offset = always_offset && fan.is_offset();
  }
  const OpenEdges& deciding = always_offset ? edges : clear;
  return opens(deciding, Edge::left) && opens(deciding, Edge::right) ? edges : OpenEdges{};
}

}  // namespace recon
