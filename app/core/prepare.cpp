#include "app/core/prepare.hpp"

namespace recon::app {

FdkSetup prepare(io::OpenScan& scan) {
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
