#pragma once

// A model has coarser pixels than the scan. What it says of a view is therefore put as some maps, such as a
// gain and an offset, with a value for each block of pixels, so that the result has the measured image's own
// fine detail.

#include "recon/artefacts/scout.hpp"
#include "recon/projections/retouch.hpp"

namespace recon {

class BlockRetouch : public Retouch {
 public:
  BlockRetouch(const Scan& scan, ImageSize block)
      : size_(scan.geometry().size), block_(block), blocks_(binned_geometry(scan, block)) {}

  [[nodiscard]] Range rows_needed(Range rows) const final;
  void apply(Index view, Range rows, std::span<float> values) const final;

 protected:
  /// Maps some rows of a view's blocks. The three outermost rows at each end are not used, unless they are
  /// the detector's. If it gives no maps, the rows stay as they are.
  [[nodiscard]] virtual std::vector<Raster> map(const Geometry& blocks, Index view, Range rows,
                                                const Raster& measured) const = 0;
  /// Gives a row of line integrals its new values, from the same row of each map.
  virtual void combine(std::span<float> integrals, std::span<const float* const> maps) const = 0;

 private:
  [[nodiscard]] Range blocks_for(Range rows) const;

  ImageSize size_;
  ImageSize block_;
  Geometry blocks_;
};

/// Gives the space in which an image is a volume of one slice.
inline VoxelSpace plane_of(const Raster& image) {
  return {{{image.size.columns, image.size.rows, 1}, {1, 1, 1}, {}}, 1};
}

}  // namespace recon
