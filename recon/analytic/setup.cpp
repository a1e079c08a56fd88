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

VolumeGrid place_grid(VolumeRequest volume, Geometry geometry, const Orbit& orbit, const PathSetup& path) {
  if (path.lean != 0 && !volume.voxel_mm) {
    const auto [across, down] = mean_distances(geometry, orbit).pixel_mm;
    const double magnification = level_magnification(geometry, orbit);
    volume.voxel_mm = {across / magnification, across / magnification, down / magnification};
  }
  // In a helix, one row gives many slices.
  if (path.make_window) geometry.size.rows = std::max<Index>(geometry.size.rows, 2);
  return resolve_grid(volume, geometry, orbit, path.default_field);
}

/// FDK may as well filter across the grid's z, if that is nearly the axis. The views then need no warp.
std::array<Vec3, 3> filter_axes(const VolumeGrid& grid, const Orbit& orbit, bool helical) {
  const bool along_axis = helical ? norm(grid.axes[2] - orbit.axis) < 1e-6 : !is_turned(grid, orbit);
  return along_axis ? grid.axes : volume_axes(orbit, 0);
}

}  // namespace

PathSetup set_up_circle(const Geometry& geometry, const Orbit& orbit, bool allow_short_arc,
                        Warnings& warnings) {
  const auto weights = std::make_shared<const RayWeights>(geometry, orbit, allow_short_arc, warnings);
  return {weights->kind(),
          {geometry, weights->open_edges()},
          default_field(geometry, orbit, weights->open_edges()),
          std::bind_front(&RayWeights::weight, weights),
          weights};
}

PathSetup set_up_path(Geometry& geometry, Orbit& orbit, bool allow_short_arc, Warnings& warnings) {
  const Path path = check_trajectory(geometry, orbit, warnings);
  if (path == Path::helix) return set_up_helix(geometry, orbit, warnings);
  if (path == Path::laminography) return set_up_laminography(geometry, orbit, allow_short_arc, warnings);
  if (geometry.size.rows == 1) flatten_fan_beam(geometry, orbit);
  return set_up_circle(geometry, orbit, allow_short_arc, warnings);
}

FdkSetup set_up_fdk(Geometry geometry, Orbit orbit, const VolumeRequest& volume, const FdkOptions& options,
                    Index margin) {
  Warnings warnings;
  PathSetup path = set_up_path(geometry, orbit, options.allow_short_arc, warnings);
  const VolumeGrid grid = place_grid(volume, geometry, orbit, path);
  if (geometry.views_for(grid).empty()) refuse_volume("no ray meets the volume", path.field, orbit);
  VolumeMask mask = volume.mask ? VolumeMask(grid, path.field) : VolumeMask(grid);
  if (!mask.keeps_any_voxel())
    refuse_volume("the volume lies wholly outside the field of view", path.field, orbit);

  const bool helical = path.make_window != nullptr;
  const VoxelSpan span = voxel_span(geometry, orbit, grid, path.lean);
  UprightDetector upright(geometry, orbit,
                          {.axes = filter_axes(grid, orbit, helical),
                           .mirror_about_axis = path.circle && !path.circle->open_edges().empty(),
                           .margin = margin,
                           .span = span,
                           .lean = path.lean,
                           .alike = helical});
  std::vector<Camera> cameras = upright.cameras();
  const auto window =
      helical ? std::make_shared<const KappaWindow>(path.make_window(upright, grid, cameras)) : nullptr;
  StoredDetector stored(std::move(cameras), window ? window->size : upright.size(), grid,
                        helical ? Falloff::inverse : Falloff::inverse_square,
                        std::max(std::ranges::min(span.columns) / 4, 1.0));
  std::vector<float> spectrum = (helical ? hilbert_spectrum : ramp_spectrum)(
      options.filter, fft_length_for(upright.size().columns + (helical ? 1 : 0)), span.averages_columns());
  return {{geometry.size, grid, std::move(mask), std::move(upright), window, std::move(stored),
           std::move(spectrum), std::move(path.ray_weight), !path.circle || path.circle->uniform()},
          std::move(path.kind),
          std::move(warnings)};
}

}  // namespace recon
