#include "recon/analytic/trajectory.hpp"

#include "recon/core/math.hpp"
#include "recon/geometry/helix.hpp"

namespace recon {
namespace {

constexpr double kRadiusTolerance = 0.1;
/// The source may move along the axis by this share of the detector's height at the axis.
constexpr double kHeightTolerance = 0.25;
constexpr double kSteepestRayDeg = 80;
constexpr double kMostSlantDeg = 40;
constexpr double kMostRollDeg = 46;
constexpr double kMostFanDeg = 75;

[[noreturn]] void refuse(const std::string& reason, std::string_view method = "cgls") {
  throw InputError(
      "FDK cannot reconstruct this trajectory: {}. Check the geometry; if it is right, the scan needs "
      "an iterative method: set reconstruction.method = \"{}\"",
      reason, method);
}

double angle_between_deg(Vec3 a, Vec3 b) { return degrees(math::atan2(norm(cross(a, b)), dot(a, b))); }

double elevation_deg(Vec3 ray, const Orbit& orbit) {
  return std::abs(90 - angle_between_deg(ray, orbit.axis));
}

/// Returns whether the source follows a helix.
bool check_source_path(const Geometry& geometry, const Orbit& orbit) {
  const ScanDistances distances = mean_distances(geometry, orbit);
  const double row_at_axis =
      distances.pixel_mm[1] * distances.source_to_axis_mm / distances.source_to_detector_mm;
  double low = 0;
  double high = 0;
  double stray = 0;
  for (const View& view : geometry.views) {
    const Vec3 at = view.source - orbit.center;
    low = std::min(low, dot(at, orbit.axis));
    high = std::max(high, dot(at, orbit.axis));
    stray = std::max(stray, std::abs(norm(flattened(at, orbit.axis)) - orbit.radius_mm));
  }
  if (stray > kRadiusTolerance * orbit.radius_mm) {
    refuse(
        fmt::format("the source strays {:.4g} mm from a circle of radius {:.4g} mm", stray, orbit.radius_mm));
  }
  if (high - low <= row_at_axis * std::max(kHeightTolerance * static_cast<double>(geometry.size.rows), 4.0))
    return false;
  if (!find_helix(geometry, orbit)) {
    refuse(
        fmt::format("the source moves {:.4g} mm along the axis, but not evenly and in small steps of the "
                    "angle, as in a helical scan without gaps",
                    high - low));
  }
  return true;
}

void check_detector(const Geometry& geometry, const Orbit& orbit, Index index, bool leans) {
  const View& view = geometry.views[index];
  const Vec3 beam = unit(flattened(orbit.center - view.source, orbit.axis));
  for (const Vec3 corner : geometry.outline(view)) {
    if (leans && elevation_deg(corner - view.source, orbit) > kSteepestRayDeg)
      refuse(
          fmt::format("in view {} some rays run within {} degrees of the axis", index, 90 - kSteepestRayDeg),
          "tv");
    if (angle_between_deg(flattened(corner - view.source, orbit.axis), beam) > kMostFanDeg) {
      refuse(fmt::format(
          "in view {} the detector reaches more than {} degrees from the ray through the axis (is the "
          "pixel size in millimetres?)",
          index, kMostFanDeg));
    }
  }
  const bool faces_axis =
      leans ? angle_between_deg(view.column_step, cross(beam, orbit.axis)) <= kMostRollDeg
            : angle_between_deg(cross(view.column_step, view.row_step), beam) <= kMostSlantDeg &&
                  angle_between_deg(view.row_step, -orbit.axis) <= kMostRollDeg;
  if (!faces_axis) refuse(fmt::format("in view {} the detector is turned far from the axis", index));
}

}  // namespace

Path check_trajectory(const Geometry& geometry, const Orbit& orbit, Warnings& warnings) {
  const bool helical = check_source_path(geometry, orbit);
  const bool leans = std::ranges::any_of(geometry.views, [&](const View& view) {
    return elevation_deg(view.center - view.source, orbit) > degrees(kLeastLaminographyLean);
  });
  if (leans && (helical || geometry.size.rows == 1))
    refuse("the beam leans as in laminography, which needs a circle and several rows", "tv");
  for (Index view = 0; view < geometry.view_count(); ++view) check_detector(geometry, orbit, view, leans);
  if (helical || leans) return helical ? Path::helix : Path::laminography;

  const View& view = geometry.views.front();
  const auto above_source = [&](Vec3 corner) { return dot(corner - view.source, orbit.axis) > 0; };
  if (geometry.size.rows > 1 && geometry.beam == Beam::cone &&
      std::ranges::count_if(geometry.corners(view), above_source) % 4 == 0) {
    warnings.emplace_back(
        "the plane of the source misses the detector, and FDK is least exact far from that plane. Check "
        "geometry.central_row_px");
  }
  return Path::circle;
}

Path path_of(const Geometry& geometry, const Orbit& orbit) {
  try {
    Warnings ignored;
    return check_trajectory(geometry, orbit, ignored);
  } catch (const InputError&) {
    return Path::other;
  }
}

void flatten_fan_beam(Geometry& geometry, Orbit& orbit) {
  double height = 0;
  for (const View& view : geometry.views) {
    const Vec3 ray = view.center - view.source;
    const Vec3 at_axis = view.source + orbit.radius_mm / norm(flattened(ray, orbit.axis)) * ray;
    height += dot(at_axis - orbit.center, orbit.axis) / static_cast<double>(geometry.view_count());
  }
  orbit.center = orbit.center + height * orbit.axis;
  const auto in_plane = [&](Vec3 point) {
    return orbit.center + flattened(point - orbit.center, orbit.axis);
  };
  for (View& view : geometry.views) {
    view = {in_plane(view.source), in_plane(view.center), flattened(view.column_step, orbit.axis),
            -norm(view.row_step) * orbit.axis};
  }
}

}  // namespace recon
