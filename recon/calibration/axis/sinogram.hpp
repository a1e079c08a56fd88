#pragma once

#include "recon/projections/scan.hpp"

namespace recon {

/// A band is some rows of the upright detector.
struct Band {
  double height_px = 0;  ///< Its middle lies this far above the source.
  Index rows = 1;
};

/// A sinogram holds the mean of a band in each view, at right angles to the axis as the geometry has it.
struct Sinogram {
  Index columns = 0;
  std::vector<float> values;   ///< Each view has one line.
  std::vector<double> angles;  ///< These are the source's angles, in radians.
  std::vector<double> axis;    ///< This is the axis's column in each view.
  double left = 0;             ///< Every view is measured from `left` to `right`, in columns from the axis.
  double right = 0;
  double inverse_focal = 0;  ///< This is the tangent of the angle that a column subtends.

  /// Returns a copy in which every `factor` columns are averaged.
  [[nodiscard]] Sinogram binned(Index factor) const;
};

/// Keeps what changes from view to view. A round sample and the detector's own pattern do not. With a radius,
/// only stripes up to that wide are taken out.
Sinogram changing_part(Sinogram sinogram, std::optional<Index> stripe_radius = {});

/// Returns the band nearest to the plane of the source, since only there are opposite rays the same line.
Band level_band(const Acquisition& scan);

/// Returns bands that divide up the middle part of the detector's height. A tilt may cut into the rest.
std::vector<Band> spread_bands(const Acquisition& scan, Index most, double covered);

/// Reads only the band's rows, and removes the stripes that single detector columns draw.
Sinogram read_sinogram(const Scan& images, Band band, const Context& context);

}  // namespace recon
