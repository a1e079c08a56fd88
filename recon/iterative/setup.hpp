#pragma once

#include "recon/analytic/setup.hpp"

namespace recon {

/// All of an iterative reconstruction that follows from the geometry. It has seen no pixel and knows no
/// device.
struct IterativeSetup {
  Algorithm algorithm = Algorithm::sirt;
  IterativeOptions options;  ///< with all filled in that the method uses
  FdkOptions fdk;            ///< for the start
  Geometry geometry;
  Orbit orbit;
  VolumeGrid grid;

  std::string kind;
  bool helical = false;
  bool leaning = false;           ///< as in laminography
  std::optional<Edge> open_edge;  ///< of an offset detector: the one that is near the axis
  double field_radius_mm = 0;     ///< 0 if no point of the axis stays in view
  double magnification = 1;       ///< on the axis, where the middle of the beam passes
  Warnings warnings;

  [[nodiscard]] bool is_fan_beam() const { return geometry.size.rows == 1 && !helical && !leaning; }
};

/// The geometry must stand upright. Throws InputError if no ray meets the volume, or if it is to start from
/// an FDK that cannot be.
IterativeSetup set_up_iterative(Geometry geometry, Orbit orbit, const VolumeRequest& volume,
                                const MethodOptions& options);

}  // namespace recon
