#include "recon/analytic/fdk.hpp"

#include "recon/analytic/setup.hpp"
#include "recon/pipeline/slab_task.hpp"

namespace recon {
namespace {

/// Throws InputError if the path does not suit FDK.
FieldOfView field_of(const Scan& scan, bool allow_short_arc) {
  Geometry geometry = scan.geometry();
  Orbit orbit = scan.orbit();
  Warnings ignored;
  return set_up_path(geometry, orbit, allow_short_arc, ignored).field;
}

}  // namespace

bool Fdk::can_reconstruct(const Scan& scan) const {
  try {
    field_of(scan, options().fdk.allow_short_arc);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

Layout Fdk::lay_out(const Scan& scan, const VolumeRequest& request, const Context& context) const {
  const FdkSetup setup = set_up_fdk(scan.geometry(), scan.orbit(), request, options().fdk);
  context.warn(setup.warnings);
  if (options().iterative.iterations || options().iterative.strength)
    context.warn(R"(the settings of the iterations have no effect while reconstruction.method is "fdk")");
  return {setup.grid, options(), setup.kind};
}

VolumeMask Fdk::field_of_view(const Scan& scan, const VolumeGrid& grid) const {
  return {grid, field_of(scan, options().fdk.allow_short_arc)};
}

std::unique_ptr<Task> Fdk::plan(const Scan& scan, const VolumeGrid& grid, Range slices,
                                const Context& context) const {
  return std::make_unique<SlabTask>(
      scan, set_up_fdk(scan.geometry(), scan.orbit(), request_for(grid), options().fdk), slices, context);
}

}  // namespace recon
