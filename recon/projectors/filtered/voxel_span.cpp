#include "recon/projectors/filtered/voxel_span.hpp"

#include "recon/geometry/volume_request.hpp"

namespace recon {
namespace {

/// The result is rounded, so that the noise of a mean over the views cannot tip a later choice.
double averaged_edge(double pixels, Index most) {
  const double edge = std::round(std::min(pixels, static_cast<double>(most)) * 1024) / 1024;
  return needs_averaging(edge) ? edge : 1;
}

std::array<double, 3> upright_edges_mm(const VolumeGrid& grid, const Orbit& orbit) {
  if (!is_turned(grid, orbit)) return grid.voxel_mm;
  const auto [x, y, z] = grid.voxel_mm;
  const double tall = math::hypot(dot(grid.step(0), orbit.axis), dot(grid.step(1), orbit.axis),
                                  dot(grid.step(2), orbit.axis));
  const double level = std::sqrt(std::max(x * x + y * y + z * z - tall * tall, 0.0) / 2);
  return {level, level, tall};
}

}  // namespace

VoxelSpan voxel_span(const Geometry& geometry, const Orbit& orbit, const VolumeGrid& grid, double lean) {
  const ScanDistances distances = mean_distances(geometry, orbit);
  const double magnification = lean != 0 ? level_magnification(geometry, orbit)
                                         : distances.source_to_detector_mm / distances.source_to_axis_mm;
  const auto [across, down] = distances.pixel_mm;
  auto [x, y, z] = upright_edges_mm(grid, orbit);
  if (lean != 0) z = math::hypot(z * math::cos(lean), std::sqrt(x * y) * math::sin(lean));
  return {{averaged_edge(magnification * x / across, geometry.size.columns),
           averaged_edge(magnification * y / across, geometry.size.columns)},
          averaged_edge(magnification * z / down, geometry.size.rows)};
}

}  // namespace recon
