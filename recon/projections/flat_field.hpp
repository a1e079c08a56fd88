#pragma once

#include "recon/projections/acquisition.hpp"
#include "recon/projections/measurement_cache.hpp"
#include "recon/projections/pixel_calibration.hpp"

namespace recon {

/// Measures flat, dark, white level and bad pixels, unless the cache has them. Which pixels are read depends
/// on the scan alone, and never on the volume, the device or the memory.
PixelCalibration calibrate_flat_field(const Acquisition& scan, MeasurementCache& cache,
                                      const Context& context);

/// Gives the brightest plateau of a view, at unit exposure and above the dark. That is a share of the open
/// beam if the detector's gain is known.
float air_transmission(const ProjectionSource& source, const DetectorResponse& detector, ViewFactors factors,
                       Index view);

}  // namespace recon
