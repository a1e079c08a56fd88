#include "recon/analytic/setup.hpp"

#include "recon/analytic/trajectory.hpp"
#include "recon/projections/correction.hpp"

namespace recon {
namespace {

[[noreturn]] void refuse_volume(std::string_view problem, const FieldOfView& field, const Orbit& orbit) {
  std::string where;
  if (const auto seen = field.extent(orbit)) {
    where = fmt::format(
        " The field of view is {:.4g} mm across and {:.4g} mm high, centred at [{:.3f}, {:.3f}, {:.3f}].",
        2 * seen->radius_mm, seen->height_mm, seen->center.x, seen->center.y, seen->center.z);
  }
  throw InputError("{}.{} Check volume.center_mm, volume.size and volume.voxel_mm", problem, where);
}

}  // namespace

RowBand FdkSetup::band_for(Range slices) const {
  const Range filtered = upright.rows_for_slices(slices);
  const Range corrected = upright.real_rows_for(filtered);
  return {filtered, corrected, corrected.widened(kRepairRows).clamped(detector.rows)};
}

void FdkSetup::column_weights(Index view, std::span<float> out) const {
  const UprightView& geometry = upright.views()[view];
  const auto weight = [&](double u) {
    const double fan_angle = std::atan((u - geometry.axis_u) * geometry.inverse_focal_u);
    return static_cast<float>(weights.weight(view, fan_angle) / upright.pitch_at_axis_mm(view));
  };
  if (weights.uniform()) {
    std::ranges::fill(out, weight(0));
    return;
  }
  for (std::size_t u = 0; u < out.size(); ++u) out[u] = weight(static_cast<double>(u));
}

FdkSetup set_up_fdk(ScanGeometry geometry, Orbit orbit, const VolumeRequest& volume,
                    const FdkOptions& options) {
  Warnings warnings;
  check_trajectory(geometry, orbit, warnings);
  if (geometry.size.rows == 1) flatten_fan_beam(geometry, orbit);
  RayWeights weights(geometry, orbit, options.allow_short_arc, warnings);

  const FieldOfView field(geometry, weights.open_edge());
  const VolumeGrid grid = resolve_grid(volume, geometry, orbit, field);
  if (!meets_any_ray(grid, geometry)) refuse_volume("no ray meets the volume", field, orbit);
  VolumeMask mask = volume.mask ? VolumeMask(grid, field) : VolumeMask(grid);
  if (!mask.keeps_any_voxel())
    refuse_volume("the volume lies wholly outside the field of view", field, orbit);

  UprightDetector upright(geometry, orbit, grid, weights.open_edge().has_value());
  std::vector<float> spectrum = ramp_spectrum(options.filter, fft_length_for(upright.size().columns));
  return {
      geometry.size,      grid, std::move(mask), std::move(weights), std::move(upright), std::move(spectrum),
      std::move(warnings)};
}

}  // namespace recon
