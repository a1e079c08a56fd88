#pragma once

#include "recon/projections/scan.hpp"

namespace recon {

/// Some rows of the upright detector.
struct Band {
  double height_px = 0;  ///< of their middle, above the source
  Index rows = 1;
};

/// The mean of a band in each view, at right angles to the axis as the geometry has it.
struct Sinogram {
  Index columns = 0;
  std::vector<float> values;   ///< a line for each view
  std::vector<double> angles;  ///< of the source, in radians
  std::vector<double> axis;    ///< its column in each view
  double left = 0;             ///< every view is measured from here to there, in columns from the axis
  double right = 0;
  double inverse_focal = 0;  ///< the tangent of the angle that a column subtends

  /// With the means of `factor` columns.
  [[nodiscard]] Sinogram binned(Index factor) const;
};

/// Reads only the band's rows, and removes the stripes that single detector columns draw.
Sinogram read_sinogram(const Acquisition& scan, Band band, const Context& context);

}  // namespace recon
