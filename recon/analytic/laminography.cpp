#include "recon/analytic/path.hpp"

namespace recon {
namespace {

/// The default volume is this thick, as a share of its width.
constexpr double kPlateThickness = 0.25;

/// Gives a plate round the point of the axis that appears in the middle row. Its size follows from the
/// detector's alone, and so stays the same when the axis moves.
FieldOfView::Cylinder plate_in_view(const Geometry& geometry, const Orbit& orbit, double lean) {
  const double magnification = level_magnification(geometry, orbit);
  double height = 0;
  for (const View& view : geometry.views) {
    const Vec3 at_axis = view.source + 1 / magnification * (view.center - view.source);
    height += dot(at_axis, orbit.axis);
  }
  const Vec3 center =
      flattened(orbit.center, orbit.axis) + height / static_cast<double>(geometry.view_count()) * orbit.axis;
  const auto [across, down] = mean_distances(geometry, orbit).pixel_mm;
  const double seen_height = static_cast<double>(geometry.size.rows) * down / magnification;
  const double width = std::min(static_cast<double>(geometry.size.columns) * across / magnification,
                                seen_height / std::abs(math::sin(lean)));
  return {center, width / 2, kPlateThickness * width};
}

}  // namespace

PathSetup set_up_laminography(const Geometry& geometry, const Orbit& orbit, bool allow_short_arc,
                              Warnings& warnings) {
  const Fan fan = measure_fan(geometry, orbit, geometry.views);
  require_axis_in_sight(fan);
  if (fan.wide() > 1.5 * fan.narrow()) {
    warnings.emplace_back(
        "the axis is far from the detector's middle, so the field of view ends at the narrow side. Check "
        "geometry.axis_column_px. To use the wide side too, set reconstruction.method = \"tv\"");
  }
  Coverage coverage = find_coverage(source_angles(geometry, orbit), kBridgeableGap);
  check_gaps(coverage, warnings);
  if (!coverage.openings.empty()) {
    const std::string problem =
        fmt::format("the views cover only {:.4g} degrees, and laminography needs a full turn",
                    degrees(coverage.measured()));
    report_short_arc(problem, "smeared", allow_short_arc, warnings);
  }
  const double lean = mean_lean_rad(geometry, orbit);
  return {.kind = fmt::format("laminography at {:.0f} degrees", degrees(std::abs(lean))),
          .field = {geometry, {}},
          .default_field = plate_in_view(geometry, orbit, lean),
          .ray_weight = [shares = std::move(coverage.share)](
                            Index view, double /*fan_angle*/) { return shares[view] / 2; },
          .lean = lean};
}

}  // namespace recon
