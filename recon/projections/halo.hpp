#pragma once

// This is the model of scatter. Each ray spreads a share of T p over a Gaussian halo, where T is its
// transmission and p its line integral. Thin parts thus scatter little, and thick ones absorb their own.

#include "recon/core/arithmetic.hpp"
#include "recon/core/math.hpp"
#include "recon/geometry/geometry.hpp"
#include "recon/projections/blocks.hpp"

namespace recon {

class Halo {
 public:
  /// A halo is so smooth that it needs no more blocks of pixels than this.
  static constexpr ImageSize kMostBlocks{48, 48};

  /// The width is the halo's standard deviation on the detector. It works on the blocks of block_of().
  Halo(const Geometry& geometry, double width_mm);

  static ImageSize block_of(ImageSize detector) { return block_for(detector, kMostBlocks); }

  /// Gives the scatter that these true line integrals cause, as a share of the open beam.
  [[nodiscard]] Raster cast_by(Raster integrals, double share) const;
  /// Gives the scatter that measured line integrals contain.
  [[nodiscard]] Raster contained_in(const Raster& integrals, double share) const;

 private:
  std::vector<float> across_;
  std::vector<float> down_;
};

/// Gives the line integral without the scatter. Too much of that must not make a ray endlessly dense.
RECON_FORMULA float without_scatter(float integral, float scatter) {
  constexpr float kLeastPrimary = 0.1F;
  const float total = math::exp(-larger(-larger(-integral, -60), -60));
  return -math::ordinary_log(larger(total - scatter, kLeastPrimary * total));
}

}  // namespace recon
