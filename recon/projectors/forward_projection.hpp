#pragma once

#include "recon/projectors/projector.hpp"

namespace recon {

/// Computes the line integrals through a volume, along the ray to each pixel's centre.
class ForwardProjection {
 public:
  /// `geometry` must outlive this. Throws an error that names the least memory that works, if there is too
  /// little.
  ForwardProjection(const Geometry& geometry, const VolumeGrid& grid, const Worker& worker,
                    const std::stop_token& stop);

  /// Slices are read in order, with x fastest.
  void project(const std::function<void(Index slice, std::span<float> voxels)>& read_slice,
               const std::function<void(double)>& progress);
  /// Copies out one view, row by row.
  void read(Index view, std::span<float> pixels);
  /// Returns how long the projector was busy.
  double seconds() { return projector_.seconds().project; }

 private:
  void read_flat(Index view, std::span<float> pixels);

  const Geometry* geometry_;
  Geometry flat_;
  ProjectorGeometry projection_;
  Projector projector_;
  float* pixels_;
};

}  // namespace recon
