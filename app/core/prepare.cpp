#include "app/core/prepare.hpp"

namespace recon::app {
namespace {

void require_numbers(const io::GeometrySettings& g) {
  const auto require = [](std::string_view key, bool automatic) {
    if (automatic)
      throw InputError("geometry.{} is \"auto\", but this version cannot measure it. Give a number", key);
  };
  require("axis_column_px", g.axis_column_px && g.axis_column_px->automatic);
  require("axis_tilt_deg", g.axis_tilt_deg && g.axis_tilt_deg->automatic);
  require("detector_shift_px", g.detector_shift_px.automatic);
}

}  // namespace

FdkSetup prepare(io::OpenScan& scan) {
  require_numbers(scan.settings.geometry);
  VolumeRequest& volume = scan.settings.volume;
  FdkSetup setup = set_up_fdk(scan.acquisition.geometry, scan.acquisition.orbit, volume, scan.settings.fdk);
  const VolumeGrid& grid = setup.grid;
  volume.size = grid.size;
  volume.voxel_mm = grid.voxel_mm;
  volume.center_mm = {grid.center_mm.x, grid.center_mm.y, grid.center_mm.z};
  std::ranges::copy(setup.warnings, std::back_inserter(scan.warnings));
  return setup;
}

}  // namespace recon::app
