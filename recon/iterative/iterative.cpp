#include "recon/iterative/iterative.hpp"

#include "recon/analytic/fdk.hpp"
#include "recon/analytic/trajectory.hpp"
#include "recon/iterative/iterative_task.hpp"

namespace recon {

Layout Iterative::lay_out(const Scan& scan, const VolumeRequest& request, const Context& context) const {
  const IterativeSetup setup = set_up_iterative(scan.geometry(), scan.orbit(), request, options());
  context.warn(setup.warnings);
  return {setup.grid, {setup.algorithm, setup.fdk, setup.options}, setup.kind};
}

VolumeMask Iterative::field_of_view(const Scan& scan, const VolumeGrid& grid) const {
  const Fdk circle(FdkOptions{.allow_short_arc = true});
  if (is_nearly_circular(scan.geometry(), scan.orbit()) && circle.can_reconstruct(scan))
    return circle.field_of_view(scan, grid);
  const IterativeSetup setup = set_up_iterative(scan.geometry(), scan.orbit(), request_for(grid), options());
  return setup.field_radius_mm > 0 ? VolumeMask(grid, FieldOfView(setup.orbit, setup.field_radius_mm))
                                   : VolumeMask(grid);
}

std::array<Range, 3> Iterative::support(const Scan& scan, const VolumeGrid& volume,
                                        const VolumeGrid& part) const {
  // The iterations take in the rest of the sample by themselves, unless the volume is what says where it is.
  const bool leaning =
      set_up_iterative(scan.geometry(), scan.orbit(), request_for(volume), options()).leaning;
  std::array<Range, 3> voxels = part.all();
  for (int axis = 0; axis < 3; ++axis) {
    const Range all = part.extent_of(volume, axis);
    voxels[axis] = {std::min<Index>(all.begin, 0), std::max(all.end, part.size[axis])};
    if (!options().iterative.extend || (leaning && axis == 2)) continue;
    // Slices hold each other in place. One alone ends 4% from the volume's, and one among five 0.5%.
    constexpr Index kLeastSlices = 5;
    const Index margin = axis == 2 ? std::max<Index>(kLeastSlices - part.size[axis], 0) / 2 : 0;
    voxels[axis] = {std::max(voxels[axis].begin, -margin),
                    std::min(voxels[axis].end, part.size[axis] + margin)};
  }
  return voxels;
}

std::unique_ptr<Task> Iterative::plan(const Scan& scan, const VolumeGrid& grid, Range /*slices*/,
                                      const Context& context) const {
  return std::make_unique<IterativeTask>(
      scan, set_up_iterative(scan.geometry(), scan.orbit(), request_for(grid), options()),
      options().iterative.extend, context);
}

PlanSummary Iterative::estimate(const Scan& scan, const VolumeGrid& grid, const Context& context) const {
  return IterativeTask(scan, set_up_iterative(scan.geometry(), scan.orbit(), request_for(grid), options()),
                       false, context)
      .summary();
}

std::shared_ptr<const Method> method_for(const MethodOptions& options) {
  if (options.is_analytic()) return std::make_shared<Fdk>(options);
  return std::make_shared<Iterative>(options);
}

}  // namespace recon
