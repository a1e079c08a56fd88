#pragma once

#include "recon/projectors/processor.hpp"

namespace recon {

/// The line integrals through a volume, along the ray to each pixel's centre.
class ForwardProjection {
 public:
  /// `geometry` must outlive this. Throws an error that names the least memory that works, if there is too
  /// little.
  ForwardProjection(const ScanGeometry& geometry, const VolumeGrid& grid, const Backend& backend,
                    const Budget& budget, const std::stop_token& stop);

  /// Slices are read in order, with x fastest.
  void project(const std::function<void(Index slice, std::span<float> voxels)>& read_slice,
               const std::function<void(double)>& progress);
  /// Row by row.
  void read(Index view, std::span<float> pixels);
  /// For which the projector was busy.
  double seconds() { return processor_->seconds().project; }

 private:
  const ScanGeometry* geometry_;
  Projection projection_;
  std::unique_ptr<Processor> processor_;
  float* pixels_;
};

}  // namespace recon
