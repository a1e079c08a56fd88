#pragma once

// The inspection looks at a few whole views. Which ones depends on the scan alone.

#include "recon/core/context.hpp"
#include "recon/projections/acquisition.hpp"
#include "recon/projections/raster.hpp"

namespace recon {

/// Returns the means of square cells of pixels. There are at most about a hundred along the longer side.
Raster thumbnail(const Raster& image);
/// Returns a thumbnail of each of these images.
std::vector<Raster> thumbnails_of(const ProjectionSource& images, const std::vector<Index>& chosen,
                                  const Context& context);

/// This is what each pixel does in the sampled views. Intensities are counted from the dark, and line
/// integrals are turned into transmissions.
struct Extremes {
  Raster least;
  Raster most;
  Raster open_beam;  ///< This is the flat, if there is one.
  Index views = 0;
  float quantum = 0;  ///< This is 1 for counts, and 0 for other values.
};

Extremes read_extremes(const Acquisition& scan, const Context& context);

/// These are the sampled views and the references in small, with their values as stored.
struct Thumbnails {
  std::vector<Raster> views;
  std::vector<Index> indices;  ///< These are the views' places in the scan.
  std::vector<double> exposures;
  Raster flat;  ///< This and the dark are empty if the scan has none.
  Raster dark;
  std::optional<double> white_level;
  Values values = Values::intensity;

  /// Returns the view's share of the open beam. If that is not known, the unit is the files' own.
  [[nodiscard]] Raster transmission(std::size_t view) const;
};

Thumbnails read_thumbnails(const Acquisition& scan, const Context& context);

/// Each returns the least memory that reading needs.
Index extremes_bytes(const Acquisition& scan);
Index thumbnails_bytes(const SourceInfo& images);

}  // namespace recon
