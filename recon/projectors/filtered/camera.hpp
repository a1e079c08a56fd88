#pragma once

#include <limits>

#include "recon/core/index.hpp"
#include "recon/core/vec3.hpp"

namespace recon {

/// A camera is a virtual flat detector, in double precision. u counts its columns, and v its rows upwards.
struct Camera {
  struct Point {
    double u = 0;
    double v = 0;
  };

  Vec3 source;
  Vec3 beam;  ///< These three are unit vectors, and the beam meets the detector at right angles.
  Vec3 across;
  Vec3 up;
  double radius_mm = 0;  ///< Depths are counted in units of this.
  Point focal;           ///< This is the detector's distance, in columns and in rows.
  Point principal;

  /// The beam is the part of `forwards` that lies at right angles to `up_direction`.
  Camera(Vec3 at, Vec3 forwards, Vec3 up_direction)
      : source(at),
        beam(unit(flattened(forwards, up_direction))),
        across(cross(beam, up_direction)),
        up(up_direction),
        radius_mm(dot(forwards, beam)) {}

  [[nodiscard]] Point project_ray(Vec3 ray) const {
    const double depth = dot(ray, beam);
    return {principal.u + focal.u * dot(ray, across) / depth, principal.v + focal.v * dot(ray, up) / depth};
  }
  [[nodiscard]] Point project(Vec3 point) const { return project_ray(point - source); }

  /// The ray through (u, v) is u times the first of these, plus v times the second, plus the third.
  [[nodiscard]] std::array<Vec3, 3> ray_terms() const {
    const Vec3 per_u = 1 / focal.u * across;
    const Vec3 per_v = 1 / focal.v * up;
    return {per_u, per_v, beam - principal.u * per_u - principal.v * per_v};
  }
  [[nodiscard]] Vec3 ray(Point at) const {
    return beam + (at.u - principal.u) / focal.u * across + (at.v - principal.v) / focal.v * up;
  }
};

/// These are the least and the greatest of some coordinates on a detector.
struct Bounds {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }

  /// Returns the rows within `reach` of any of the numbers, among `count`.
  [[nodiscard]] Range rows(Index reach, Index count) const {
    const auto row = [&](double value) {
      return static_cast<Index>(std::floor(std::clamp(value, -1e9, 1e9)));
    };
    return Range{row(low) + 1, row(high) + 1}.widened(reach).clamped(count);
  }
};

template <class... Numbers>
std::array<float, sizeof...(Numbers)> as_floats(Numbers... numbers) {
  return {static_cast<float>(numbers)...};
}

}  // namespace recon
