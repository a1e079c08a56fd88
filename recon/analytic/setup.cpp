#include "recon/analytic/setup.hpp"

#include "recon/analytic/trajectory.hpp"
#include "recon/geometry/default_field.hpp"

namespace recon {
namespace {

[[noreturn]] void refuse_volume(std::string_view problem, const FieldOfView& field, const Orbit& orbit) {
  std::string where;
  if (const auto seen = field.extent(orbit)) {
    where = fmt::format(
        " The field of view is {:.4g} mm across and {:.4g} mm high, centred at [{:.3f}, {:.3f}, {:.3f}].",
        2 * seen->radius_mm, seen->height_mm, seen->center.x, seen->center.y, seen->center.z);
  }
  throw OutsideFieldOfView("{}.{} Check volume.center_mm, volume.size and volume.voxel_mm", problem, where);
}

}  // namespace

FdkSetup set_up_fdk(Geometry geometry, Orbit orbit, const VolumeRequest& volume, const FdkOptions& options,
                    Index margin) {
  Warnings warnings;
  check_trajectory(geometry, orbit, warnings);
  if (geometry.size.rows == 1) flatten_fan_beam(geometry, orbit);
  const auto weights = std::make_shared<const RayWeights>(geometry, orbit, options.allow_short_arc, warnings);

  const FieldOfView field(geometry, weights->open_edges());
  const VolumeGrid grid =
      resolve_grid(volume, geometry, orbit, default_field(geometry, orbit, weights->open_edges()));
  if (geometry.views_for(grid).empty()) refuse_volume("no ray meets the volume", field, orbit);
  VolumeMask mask = volume.mask ? VolumeMask(grid, field) : VolumeMask(grid);
  if (!mask.keeps_any_voxel())
    refuse_volume("the volume lies wholly outside the field of view", field, orbit);

  const VoxelSpan span = voxel_span(geometry, orbit, grid);
  UprightDetector upright(geometry, orbit, grid, !weights->open_edges().empty(), margin, span);
  std::vector<float> spectrum =
      ramp_spectrum(options.filter, fft_length_for(upright.size().columns), span.averages_columns());
  const auto ray_weight = [weights](Index view, double fan_angle) {
    return weights->weight(view, fan_angle);
  };
  return {{geometry.size, grid, std::move(mask), std::move(upright), std::move(spectrum), ray_weight,
           weights->uniform()},
          weights,
          std::move(warnings)};
}

}  // namespace recon
