#include "app/core/prepare.hpp"

namespace recon::app {

FdkSetup prepare(io::OpenScan& scan) {
  VolumeRequest& volume = scan.settings.volume;
  FdkSetup setup = set_up_fdk(scan.acquisition.geometry, scan.acquisition.orbit, volume, scan.settings.fdk);
  volume = request_for(setup.grid, volume.mask);
  std::ranges::copy(setup.warnings, std::back_inserter(scan.warnings));
  return setup;
}

}  // namespace recon::app
