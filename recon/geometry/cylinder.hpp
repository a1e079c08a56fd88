#pragma once

#include "recon/geometry/geometry.hpp"

namespace recon {

/// This is the frame of a curved detector. `beam` leads to the line along which it touches its plane.
struct Cylinder {
  Vec3 beam;
  Vec3 across;
  double radius_mm;

  explicit Cylinder(const View& view)
      : beam(unit(cross(view.column_step, view.row_step))),
        across(cross(beam, {0, 0, 1})),
        radius_mm(dot(view.center - view.source, beam)) {}

  /// Gives the fan angle of the pixel that lies at the end of this ray when the detector is unrolled.
  [[nodiscard]] double angle_of(Vec3 unrolled) const { return dot(unrolled, across) / radius_mm; }
};

}  // namespace recon
