#pragma once

#include "recon/pipeline/method.hpp"

namespace recon {

struct Quality {
  double noise = 0;  ///< This is its standard deviation within the sample, in the volume's unit.
  /// At this period, the Fourier shell correlation of two half scans falls to the half-bit line.
  double resolution_mm = 0;
  bool limited_by_voxels = false;     ///< It stays above the line, and the resolution is given as two voxels.
  VolumeGrid box;                     ///< Both were measured here.
  std::vector<double> cycles_per_mm;  ///< This and the next two have a value for each shell.
  std::vector<double> correlation;
  std::vector<double> half_bit;
};

/// The noise is what is left after denoising. The resolution is measured before it, since denoising makes
/// the halves alike without adding detail. Gives nothing, and warns, if the views cannot be halved or show
/// only noise.
std::optional<Quality> measure_quality(const Scan& scan, const MethodOptions& options, const VolumeGrid& grid,
                                       const Context& context);

}  // namespace recon
