#include "app/core/output/quality.hpp"

#include <nlohmann/json.hpp>

#include "recon/iterative/iterative.hpp"

namespace recon::app {

std::optional<Quality> quality_of(const Resolved& resolved, const MethodOptions& options,
                                  const Context& context) {
  const VolumeGrid grid =
      resolved.stack.empty()
          ? resolved.grid
          : method_for(options)->lay_out(resolved.scan, {{}, resolved.grid.voxel_mm, {}}, {}).grid;
  return measure_quality(resolved.scan, options, grid, context);
}

std::string describe_quality(const Quality& quality, const io::OpenScan& scan, ValueScale scale) {
  const bool in_pixels = scan.settings.geometry.is_in_pixels();
  const char* attenuation = in_pixels ? "per pixel" : "per mm";
  return fmt::format("noise of {:.3g} {}, and a resolution of {:.3g} {}{}", quality.noise,
                     scale.converts() ? "HU" : attenuation, quality.resolution_mm,
                     in_pixels ? "pixels" : "mm",
                     quality.limited_by_voxels ? ", which the voxels limit" : "");
}

io::Json quality_json(const Quality& quality) {
  return {{"noise", quality.noise},
          {"resolution_mm", quality.resolution_mm},
          {"limited_by_voxels", quality.limited_by_voxels},
          {"center_mm", {quality.box.center_mm.x, quality.box.center_mm.y, quality.box.center_mm.z}},
          {"size", quality.box.size},
          {"fsc",
           {{"cycles_per_mm", quality.cycles_per_mm},
            {"correlation", quality.correlation},
            {"half_bit", quality.half_bit}}}};
}

}  // namespace recon::app
