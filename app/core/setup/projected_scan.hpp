#pragma once

#include "app/core/setup/resolve.hpp"

namespace recon::app {

/// This is a scan for which line integrals are to be computed. Its images may be absent. If they are not,
/// they decide what its geometry leaves open.
class ProjectedScan {
 public:
  ProjectedScan(const io::ScanSettings& settings, const Context& context);

  [[nodiscard]] const io::OpenScan& open() const { return open_; }
  /// Gives the geometry of the images as they are stored. In a stack, those of the other scans follow.
  [[nodiscard]] Geometry all_views();
  /// Returns the grid on which the scan would be reconstructed.
  [[nodiscard]] VolumeGrid default_grid();

 private:
  /// Takes all steps of resolve(), once.
  const Resolved& resolved();

  io::ScanSettings asked_;
  Context context_;
  io::OpenScan open_;
  std::optional<Resolved> resolved_;
};

}  // namespace recon::app
