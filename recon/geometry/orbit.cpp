#include "recon/geometry/orbit.hpp"

#include <Eigen/Eigenvalues>
#include <optional>

#include "recon/core/error.hpp"
#include "recon/core/math.hpp"

namespace recon {
namespace {

Vec3 mean(std::span<const Vec3> points) {
  Vec3 sum;
  for (const Vec3 point : points) sum = sum + point;
  return 1 / static_cast<double>(points.size()) * sum;
}

Vec3 with_largest_component_positive(Vec3 v) {
  const auto by_size = [](double a, double b) { return std::abs(a) < std::abs(b); };
  return std::max({v.z, v.y, v.x}, by_size) < 0 ? -v : v;
}

/// Returns how far the points move along the axis, and how far at most they stray from the radius.
std::array<double, 2> misfit(std::span<const Vec3> points, const Orbit& orbit) {
  const auto [lowest, highest] =
      std::ranges::minmax(points, {}, [&](Vec3 point) { return dot(point, orbit.axis); });
  double stray = 0;
  for (const Vec3 point : points)
    stray = std::max(stray, std::abs(norm(flattened(point - orbit.center, orbit.axis)) - orbit.radius_mm));
  return {dot(highest - lowest, orbit.axis), stray};
}

/// A plane through a helix leans, but the beam's direction still goes round a circle about the axis.
std::optional<Orbit> fit_helix(const Geometry& geometry) {
  std::vector<Vec3> points(geometry.views.size());
  try {
    std::ranges::transform(geometry.views, points.begin(),
                           [](const View& view) { return unit(view.center - view.source); });
    const Vec3 axis = fit_orbit(points).axis;
    std::ranges::transform(geometry.views, points.begin(), &View::source);
    const Vec3 middle = mean(points);
    for (Vec3& point : points) point = middle + flattened(point - middle, axis);
    return fit_orbit(points);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

Orbit orbit_of(const CircularScan& scan) {
  const double lean = radians(scan.axis_lean_deg);
  return {.center = {0, 0, 0 - scan.source_to_axis_mm * math::sin(lean)},
          .radius_mm = scan.source_to_axis_mm * math::cos(lean)};
}

Orbit fit_orbit(std::span<const Vec3> sources) {
  const Vec3 middle = mean(sources);
  Eigen::Matrix3d scatter = Eigen::Matrix3d::Zero();
  for (const Vec3 source : sources) {
    const Eigen::Vector3d offset(source.x - middle.x, source.y - middle.y, source.z - middle.z);
    scatter += offset * offset.transpose();
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> principal(scatter);
  const Eigen::Vector3d& spread = principal.eigenvalues();
  if (sources.size() < 3 || !(spread[1] > 1e-12 * spread[2])) {
    throw InputError(
        "the source stands still or moves along a line, so the scan has no axis. Give the views in the frame "
        "of the sample, in which the source goes round it");
  }
  const auto direction = [&](int n) {
    const auto column = principal.eigenvectors().col(n);
    return Vec3{column[0], column[1], column[2]};
  };

  // Along the principal directions, the least-squares equations for the circle's centre are uncoupled.
  Orbit orbit{.center = middle, .axis = with_largest_component_positive(direction(0))};
  for (const int n : {1, 2}) {
    double moment = 0;
    for (const Vec3 source : sources) {
      const Vec3 offset = flattened(source - middle, orbit.axis);
      moment += dot(offset, direction(n)) * dot(offset, offset);
    }
    orbit.center = orbit.center + moment / (2 * spread[n]) * direction(n);
  }
  for (const Vec3 source : sources) orbit.radius_mm += norm(flattened(source - orbit.center, orbit.axis));
  orbit.radius_mm /= static_cast<double>(sources.size());
  return orbit;
}

Orbit fit_orbit(const Geometry& geometry) {
  std::vector<Vec3> sources;
  sources.reserve(geometry.views.size());
  for (const View& view : geometry.views) sources.push_back(view.source);
  const Orbit circle = fit_orbit(sources);
  const ScanDistances distances = mean_distances(geometry, circle);
  const double seen_height = static_cast<double>(std::min(geometry.size.rows, geometry.size.columns)) *
                             distances.pixel_mm[1] * distances.source_to_axis_mm /
                             distances.source_to_detector_mm;
  const auto [travel, stray] = misfit(sources, circle);
  if (!(travel > seen_height / 3)) return circle;
  const std::optional<Orbit> helix = fit_helix(geometry);
  return helix && misfit(sources, *helix)[1] < stray ? *helix : circle;
}

std::array<Vec3, 3> volume_axes(const Orbit& orbit, double tolerance_deg) {
  std::array axes{Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}};
  if (orbit.axis.z >= math::cos(radians(tolerance_deg))) return axes;
  const Vec3 hinge = cross(axes[2], orbit.axis);
  for (Vec3& v : axes) v = v + cross(hinge, v) + 1 / (1 + orbit.axis.z) * cross(hinge, cross(hinge, v));
  return axes;
}

std::vector<double> source_angles(const Geometry& geometry, const Orbit& orbit) {
  const auto axes = volume_axes(orbit, 0);
  std::vector<double> angles;
  for (const View& view : geometry.views) {
    const Vec3 at = view.source - orbit.center;
    angles.push_back(math::atan2(dot(at, axes[0]), -dot(at, axes[1])));
  }
  return angles;
}

Orientation upright_turn(const Geometry& geometry, const Orbit& orbit) {
  const View& view = geometry.views.front();
  const Vec3 across = cross(orbit.center - view.source, orbit.axis);
  const bool transpose =
      std::abs(dot(unit(view.column_step), orbit.axis)) > std::abs(dot(unit(view.row_step), orbit.axis));
  return {.transpose = transpose,
          .flip_columns = dot(transpose ? view.row_step : view.column_step, across) < 0,
          .flip_rows = dot(transpose ? view.column_step : view.row_step, orbit.axis) > 0};
}

double level_out(Geometry& geometry, Orbit& orbit) {
  const auto height = [&](const View& view) { return dot(view.source - orbit.center, orbit.axis); };
  const auto [lowest, highest] = std::ranges::minmax(geometry.views, {}, height);
  const double travel = height(highest) - height(lowest);
  orbit.center = orbit.center + (height(lowest) + travel / 2) * orbit.axis;
  for (View& view : geometry.views) {
    const Vec3 rise = height(view) * orbit.axis;
    view.source = view.source - rise;
    view.center = view.center - rise;
  }
  return travel;
}

double mean_lean_rad(const Geometry& geometry, const Orbit& orbit) {
  double sum = 0;
  for (const View& view : geometry.views) sum += math::asin(dot(unit(view.center - view.source), orbit.axis));
  return sum / static_cast<double>(geometry.view_count());
}

double level_magnification(const Geometry& geometry, const Orbit& orbit) {
  double sum = 0;
  for (const View& view : geometry.views)
    sum += dot(view.center - view.source, unit(flattened(orbit.center - view.source, orbit.axis)));
  return sum / static_cast<double>(geometry.view_count()) / orbit.radius_mm;
}

std::array<double, 2> mirrored_in_axis(const Geometry& geometry, const Orbit& orbit, const View& view,
                                       double column, double row) {
  const Vec3 across = unit(cross(orbit.center - view.source, orbit.axis));
  const Vec3 point = geometry.pixel(view, column, row);
  return geometry.locate(view, point - 2 * dot(point - view.source, across) * across);
}

double axis_column(const Geometry& geometry, const Orbit& orbit, Index view, double row) {
  const View& at = geometry.views[view];
  const Vec3 normal = cross(orbit.center - at.source, orbit.axis);
  return dot(at.source - geometry.pixel(at, 0, row), normal) / dot(at.column_step, normal);
}

ScanDistances mean_distances(const Geometry& geometry, const Orbit& orbit) {
  ScanDistances result{.source_to_axis_mm = orbit.radius_mm};
  const double share = 1 / static_cast<double>(geometry.view_count());
  for (const View& view : geometry.views) {
    const Vec3 normal = unit(cross(view.column_step, view.row_step));
    result.source_to_detector_mm += share * std::abs(dot(view.center - view.source, normal));
    result.pixel_mm[0] += share * norm(view.column_step);
    result.pixel_mm[1] += share * norm(view.row_step);
  }
  return result;
}

}  // namespace recon
