#include "recon/iterative/setup.hpp"

#include "recon/analytic/trajectory.hpp"
#include "recon/core/math.hpp"
#include "recon/geometry/default_field.hpp"
#include "recon/iterative/helix.hpp"
#include "recon/projectors/flat_detector.hpp"

namespace recon {
namespace {

/// Takes the kind of scan and its open edges from FDK's weights, if the scan is near enough to a circle.
void describe_circle(IterativeSetup& setup, const Geometry& level, const Orbit& orbit) {
  try {
    Warnings for_fdk;
    const RayWeights weights(level, orbit, true, for_fdk);
    setup.open_edges = weights.open_edges();
    setup.kind = weights.kind();
  } catch (const InputError&) {
    setup.open_edges = opposite_offsets(level, orbit);
    setup.kind = setup.open_edges.empty() ? "the axis is off the detector" : "a detector in several places";
    if (setup.open_edges.empty())
      setup.warnings.emplace_back(
          "the rotation axis runs off the detector, so the middle of the sample was never seen. Check "
          "geometry.axis_column_px, geometry.axis_tilt_deg and projections.crop_px");
  }
  if (find_coverage(source_angles(level, orbit), radians(5)).measured() < kRadiansSuspicion)
    setup.warnings.emplace_back(
        "the views cover less than 7 degrees. Are the angles in radians? They must be in degrees");
}

/// The grid follows the detector as it really is, which may be curved.
void place_grid(IterativeSetup& setup, Geometry level, VolumeRequest volume, bool circular) {
  Orbit orbit = setup.orbit;
  const double travel = circular ? 0 : level_out(level, orbit);
  const double lean = mean_lean_rad(level, orbit);
  const ScanDistances distances = mean_distances(level, orbit);
  setup.magnification =
      distances.source_to_detector_mm / distances.source_to_axis_mm * (circular ? 1 : math::cos(lean));
  setup.helical = travel > 4 * distances.pixel_mm[1] / setup.magnification;
  setup.leaning = !circular && std::abs(lean) > radians(10);
  describe_circle(setup, level, orbit);
  if (setup.helical) setup.kind = fmt::format("helix over {:.4g} mm", travel);
  if (setup.leaning) setup.kind = fmt::format("laminography at {:.0f} degrees", degrees(std::abs(lean)));

  if (const auto seen = FieldOfView(level, setup.open_edges).extent(orbit))
    setup.field_radius_mm = seen->radius_mm;
  auto extent = default_field(level, orbit, setup.open_edges);
  if (extent && setup.leaning) {
    // The cone's sides lean too, so the widest disc is found by the ray along the detector's middle row.
    setup.field_radius_mm = extent->radius_mm =
        static_cast<double>(level.size.columns) * distances.pixel_mm[0] / 2 / setup.magnification;
  }
  if (extent && setup.helical && !setup.leaning) {
    const bool half_fan = opens(setup.open_edges, Edge::left) != opens(setup.open_edges, Edge::right);
    extent = complete_part_of_helix(setup.geometry, orbit, *extent, half_fan);
  } else if (extent) {
    extent->height_mm += travel;
  }
  if (!circular && !volume.voxel_mm) {
    const auto [across, down] = distances.pixel_mm;
    volume.voxel_mm = {across / setup.magnification, across / setup.magnification,
                       down / setup.magnification};
  }
  if (!setup.is_fan_beam())
    level.size.rows = std::max<Index>(level.size.rows, 2);  // One row would give only one slice.
  setup.grid = resolve_grid(volume, level, orbit, extent);
  if (setup.geometry.views_for(setup.grid).empty())
    throw OutsideFieldOfView(
        "no ray meets the volume. Check volume.center_mm, volume.size and volume.voxel_mm");
}

/// A slice that lay beside the fan would have to be brighter, to make up for the part of each ray that it
/// misses.
void move_fan_into_slice(IterativeSetup& setup) {
  const Vec3 rise = dot(setup.grid.center_mm - setup.orbit.center, setup.orbit.axis) * setup.orbit.axis;
  setup.orbit.center = setup.orbit.center + rise;
  setup.geometry.translate(rise);
}

/// With too few views FDK leaves streaks. No measurement contradicts them, so the iterations would keep them.
/// The same goes for the edges of its field of view in a helix or in laminography, which the rays cross.
/// A circle's are smoothed over along the grid's z, if that runs roughly along the axis.
Start choose_start(const IterativeSetup& setup) {
  if (setup.options.start == Start::zero) return Start::zero;
  const VolumeGrid& grid = setup.grid;
  const double width = std::min(2 * setup.field_radius_mm / grid.voxel_mm[0],
                                static_cast<double>(setup.geometry.size.columns));
  if (!setup.options.start && (2 * static_cast<double>(setup.geometry.view_count()) < width ||
                               !is_nearly_circular(setup.geometry, setup.orbit) ||
                               std::abs(dot(grid.axes[2], setup.orbit.axis)) < 0.7))
    return Start::zero;
  try {
    VolumeRequest masked = request_for(grid);
    masked.mask = true;
    set_up_fdk(setup.geometry, setup.orbit, masked, setup.fdk);
    return Start::fdk;
  } catch (const InputError& error) {
    if (setup.options.start) throw InputError(R"(reconstruction.start is "fdk", but {})", error.what());
    return Start::zero;
  }
}

void fill_in_options(IterativeSetup& setup) {
  IterativeOptions& options = setup.options;
  const Index views = setup.geometry.view_count();
  options.start = choose_start(setup);
  const auto drop = [&](auto& option, const char* name, const char* owner) {
    if (option)
      setup.warnings.push_back(
          fmt::format(R"(reconstruction.{} has no effect: it is for "{}")", name, owner));
    option.reset();
  };
  if (setup.algorithm == Algorithm::os_sart) {
    options.subsets = std::min(options.subsets.value_or(std::clamp<Index>(views / 4, 1, 24)), views);
  } else {
    drop(options.subsets, "subsets", "os-sart");
  }
  if (setup.algorithm == Algorithm::tv) {
    options.strength = options.strength.value_or(1);
    if (!options.nonnegative)
      setup.warnings.emplace_back(
          R"("tv" keeps its values above 0, whatever reconstruction.nonnegative says)");
  } else {
    drop(options.strength, "strength", "tv");
  }
  if (options.iterations) return;
  // The first count is for a start from FDK, and the second for a start from zero.
  std::array<Index, 2> usual{50, 100};
  if (setup.algorithm == Algorithm::sirt) usual = {30, 150};
  if (setup.algorithm == Algorithm::cgls) usual = {10, 25};
  if (options.subsets) usual = {ceil_div(48, *options.subsets), ceil_div(240, *options.subsets)};
  options.iterations = usual[options.start == Start::fdk ? 0 : 1];
}

}  // namespace

IterativeSetup set_up_iterative(Geometry geometry, Orbit orbit, const VolumeRequest& volume,
                                const MethodOptions& options) {
  Geometry flat = flat_within(geometry);
  const bool circular = is_nearly_circular(flat, orbit);
  if (circular && flat.size.rows == 1) {
    flatten_fan_beam(flat, orbit);
    geometry = flat;
  }
  IterativeSetup setup;
  setup.algorithm = options.algorithm;
  setup.options = options.iterative;
  setup.fdk = options.fdk;
  setup.geometry = std::move(flat);
  setup.orbit = orbit;

  place_grid(setup, std::move(geometry), volume, circular);
  if (setup.is_fan_beam() && setup.grid.size[2] == 1) move_fan_into_slice(setup);
  if (setup.leaning && volume.size)
    setup.warnings.emplace_back(
        "in laminography, the values are too high unless volume.size holds the sample's whole thickness. "
        "Check that it does");
  fill_in_options(setup);
  return setup;
}

}  // namespace recon
