#pragma once

#include "recon/projectors/projector.hpp"

namespace recon {

/// Computes the line integrals through a volume, along the ray to each pixel's centre.
class ForwardProjection {
 public:
  /// `geometry` must outlive this. Throws an error that names the least memory that works, if there is too
  /// little. Slices come from `home`, and views go there.
  ForwardProjection(const Geometry& geometry, const VolumeGrid& grid, const Worker& worker,
                    const std::stop_token& stop, Site home = {});

  /// Slices are read in order, with x fastest. If one holds NaN or infinity, the work stops, and its number
  /// is returned.
  [[nodiscard]] std::optional<Index> project(
      const std::function<void(Index slice, std::span<float> voxels)>& read_slice,
      const std::function<void(double)>& progress);
  /// Copies out one view, row by row.
  void read(Index view, std::span<float> pixels);
  /// Returns how long the projector was busy.
  double seconds() { return projector_.seconds().project; }

 private:
  void read_at_site(Index view, std::span<float> pixels);
  void read_flat(Index view, Range rows, float* pixels);

  const Geometry* geometry_;
  Geometry flat_;
  ProjectorGeometry projection_;
  Projector projector_;
  float* pixels_;
  Site home_;
  Site site_;  // The work is done here: at home if the projector is, and otherwise on the host.
};

}  // namespace recon
