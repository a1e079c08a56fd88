#include "recon/projectors/filtered/voxel_span.hpp"

namespace recon {
namespace {

/// The result is rounded, so that the noise of a mean over the views cannot tip a later choice.
double averaged_edge(double pixels, Index most) {
  const double edge = std::round(std::min(pixels, static_cast<double>(most)) * 1024) / 1024;
  return needs_averaging(edge) ? edge : 1;
}

}  // namespace

VoxelSpan voxel_span(const Geometry& geometry, const Orbit& orbit, const VolumeGrid& grid) {
  const ScanDistances distances = mean_distances(geometry, orbit);
  const double magnification = distances.source_to_detector_mm / distances.source_to_axis_mm;
  const auto [across, down] = distances.pixel_mm;
  return {{averaged_edge(magnification * grid.voxel_mm[0] / across, geometry.size.columns),
           averaged_edge(magnification * grid.voxel_mm[1] / across, geometry.size.columns)},
          averaged_edge(magnification * grid.voxel_mm[2] / down, geometry.size.rows)};
}

}  // namespace recon
