#pragma once

#include "recon/geometry/geometry.hpp"
#include "recon/projectors/matched/detector_map.hpp"

namespace recon {

using Basis = std::array<Vec3, 3>;

/// Returns the vectors whose dot products with any other give its coordinates in the basis.
Basis dual_of(const Basis& basis);

/// This flat detector takes in all rays of a view, and its columns run along an axis of the grid.
struct FanDetector {
  int axis = 2;
  Basis steps;  ///< These lead to the next column, to the next row, and from the source to the first pixel.
  ImageSize size;
  DetectorMap map{};

  /// The axis is z, unless rays would be steep to it and less so to another. Throws InputError if the view is
  /// so wide that no flat detector will do.
  FanDetector(const Geometry& geometry, Index view, const VolumeGrid& grid);

 private:
  bool take_real_pixels(const Geometry& geometry, const View& view, Vec3 up);
  void cover(const Geometry& geometry, Index view, Vec3 up);
  void map_pixels(const Geometry& geometry, const View& view);
};

}  // namespace recon
