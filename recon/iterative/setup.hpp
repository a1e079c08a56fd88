#pragma once

#include "recon/analytic/setup.hpp"

namespace recon {

/// This is all of an iterative reconstruction that follows from the geometry. It has seen no pixel and knows
/// no device.
struct IterativeSetup {
  Algorithm algorithm = Algorithm::sirt;
  IterativeOptions options;  ///< Every option that the method uses is filled in.
  FdkOptions fdk;            ///< These apply if the iterations start from FDK.
  Geometry geometry;
  Orbit orbit;
  VolumeGrid grid;

  std::string kind;
  bool helical = false;
  bool leaning = false;        ///< The beam leans, as in laminography.
  OpenEdges open_edges;        ///< These edges of an offset detector are near the axis.
  double field_radius_mm = 0;  ///< It is 0 if no point of the axis stays in view.
  double magnification = 1;    ///< It holds where the middle of the beam passes the axis.
  Warnings warnings;

  [[nodiscard]] bool is_fan_beam() const { return geometry.size.rows == 1 && !helical && !leaning; }
};

/// The geometry must stand upright. Throws InputError if no ray meets the volume, or if it is to start from
/// FDK and FDK cannot do the scan.
IterativeSetup set_up_iterative(Geometry geometry, Orbit orbit, const VolumeRequest& volume,
                                const MethodOptions& options);

}  // namespace recon
