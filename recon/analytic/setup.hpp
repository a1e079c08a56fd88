#pragma once

#include <memory>

#include "recon/analytic/ray_weights.hpp"
#include "recon/geometry/volume_request.hpp"
#include "recon/pipeline/options.hpp"
#include "recon/projectors/filtered/spec.hpp"

namespace recon {

/// This is all of an FDK reconstruction that follows from the geometry. It has seen no pixel and knows no
/// device.
struct FdkSetup : FbpSpec {
  std::shared_ptr<const RayWeights> weights;
  Warnings warnings;
};

/// The geometry must stand upright (Acquisition::stand_upright). Throws InputError if FDK cannot do the scan,
/// and OutsideFieldOfView if the volume lies where nothing was measured. The estimate of a cut-off shadow is
/// back-projected out to `margin` columns beside the detector.
FdkSetup set_up_fdk(Geometry geometry, Orbit orbit, const VolumeRequest& volume, const FdkOptions& options,
                    Index margin = 0);

}  // namespace recon
