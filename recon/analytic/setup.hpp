#pragma once

#include <memory>

#include "recon/analytic/path.hpp"
#include "recon/pipeline/options.hpp"
#include "recon/projectors/filtered/spec.hpp"

namespace recon {

/// Chooses the method for the scan's path. A circle of one row is laid into one plane.
PathSetup set_up_path(Geometry& geometry, Orbit& orbit, bool allow_short_arc, Warnings& warnings);

/// This is all of an analytic reconstruction that follows from the geometry. It has seen no pixel and knows
/// no device.
struct FdkSetup : FbpSpec {
  std::string kind;
  Warnings warnings;
};

/// The geometry must stand upright (Acquisition::stand_upright). Throws InputError if FDK cannot do the scan,
/// and OutsideFieldOfView if the volume lies where nothing was measured. The estimate of a cut-off shadow is
/// back-projected out to `margin` columns beside the detector.
FdkSetup set_up_fdk(Geometry geometry, Orbit orbit, const VolumeRequest& volume, const FdkOptions& options,
                    Index margin = 0);

}  // namespace recon
