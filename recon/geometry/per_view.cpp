#include "recon/geometry/per_view.hpp"

#include "recon/core/error.hpp"
#include "recon/geometry/orbit.hpp"

namespace recon {
namespace {

Vec3 three_from(const ViewNumbers& numbers, int first) {
  return {numbers[first], numbers[first + 1], numbers[first + 2]};
}

bool independent(Vec3 a, Vec3 b, Vec3 c) { return std::abs(dot(unit(a), cross(unit(b), unit(c)))) > 1e-9; }

}  // namespace

ViewNumbers numbers_of(const View& view) {
  ViewNumbers numbers{};
  for (std::size_t n = 0; const Vec3 v : {view.source, view.center, view.column_step, view.row_step}) {
    for (const double value : {v.x, v.y, v.z}) numbers[n++] = value + 0.0;
  }
  return numbers;
}

Geometry geometry_from_vectors(std::span<const ViewNumbers> rows, ImageSize size) {
  Geometry geometry{size, {}};
  for (const ViewNumbers& row : rows) {
    const View view{three_from(row, 0), three_from(row, 3), three_from(row, 6), three_from(row, 9)};
    if (!independent(view.center - view.source, view.column_step, view.row_step)) {
      throw InputError(
          "view {} makes no image: its pixel steps are zero or parallel, or its source lies in the plane of "
          "the detector. The order is source, detector centre, column step, row step",
          geometry.views.size());
    }
    geometry.views.push_back(view);
  }
  return geometry;
}

Geometry geometry_from_matrices(std::span<const ViewNumbers> rows, ImageSize size) {
  Geometry geometry{size, {}};
  for (ViewNumbers row : rows) {
    // A large scale would put the detector so near the source that their difference is lost in rounding.
    if (const double scale = norm(three_from(row, 8)); scale > 0) {
      for (double& number : row) number /= scale;
    }
    const Vec3 a = three_from(row, 0);
    const Vec3 b = three_from(row, 4);
    const Vec3 c = three_from(row, 8);
    if (!independent(a, b, c)) {
      throw InputError("the matrix of view {} is singular. Give 3 x 4 cone-beam matrices, row by row",
                       geometry.views.size());
    }
    // The columns of the inverse are the two pixel steps and the ray to pixel (0, 0), all at one unknown
    // scale.
    const double inverse = 1 / dot(a, cross(b, c));
    View view{
        .source = {}, .center = {}, .column_step = inverse * cross(b, c), .row_step = inverse * cross(c, a)};
    const Vec3 first_ray = inverse * cross(a, b);
    view.source = -(row[3] * view.column_step + row[7] * view.row_step + row[11] * first_ray);
    view.center = view.source + first_ray - geometry.pixel(view, 0, 0);
    geometry.views.push_back(view);
  }

  const Orbit orbit = fit_orbit(geometry);
  for (View& view : geometry.views) {
    Vec3 normal = unit(cross(view.column_step, view.row_step));
    if (dot(normal, orbit.center - view.source) < 0) normal = -normal;
    const double scale = 2 * orbit.radius_mm / dot(view.center - view.source, normal);
    view = {view.source, view.source + scale * (view.center - view.source), scale * view.column_step,
            scale * view.row_step};
  }
  return geometry;
}

}  // namespace recon
