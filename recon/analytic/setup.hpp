#pragma once

#include <span>
#include <vector>

#include "recon/analytic/ramp.hpp"
#include "recon/analytic/ray_weights.hpp"
#include "recon/analytic/upright.hpp"
#include "recon/geometry/volume_request.hpp"

namespace recon {

struct FdkOptions {
  Filter filter = Filter::ram_lak;
  bool allow_short_arc = false;
};

/// The rows that each stage works on, so that the filtered ones have the same bits in any crop.
struct RowBand {
  Range filtered;   ///< of the upright detector
  Range corrected;  ///< of the real one
  Range raw;
};

/// All of an FDK reconstruction that follows from the geometry. It has seen no pixel and knows no device.
struct FdkSetup {
  ImageSize detector;
  VolumeGrid grid;
  VolumeMask mask;
  RayWeights weights;
  UprightDetector upright;
  std::vector<float> spectrum;
  Warnings warnings;

  [[nodiscard]] Index views() const { return std::ssize(upright.views()); }
  [[nodiscard]] Index fft_length() const { return 2 * (std::ssize(spectrum) - 1); }
  [[nodiscard]] RowBand band_for(Range slices) const;

  /// For each upright column of a view, every factor of the FDK sum that does not depend on the row or the
  /// voxel.
  void column_weights(Index view, std::span<float> out) const;
};

/// The geometry must stand upright (Acquisition::stand_upright). Throws InputError if FDK cannot do the scan,
/// or if the volume lies where nothing was measured.
FdkSetup set_up_fdk(ScanGeometry geometry, Orbit orbit, const VolumeRequest& volume,
                    const FdkOptions& options);

}  // namespace recon
