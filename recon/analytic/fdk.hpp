#pragma once

#include "recon/pipeline/method.hpp"

namespace recon {

/// This is the filtered back-projection that suits the scan's path. The scan file calls it FDK, after the one
/// for a circle.
class Fdk final : public Method {
 public:
  explicit Fdk(const MethodOptions& options) : Method(options) {}
  explicit Fdk(const FdkOptions& options) : Method({.fdk = options}) {}

  /// Says whether the scan's path suits FDK, whatever the volume.
  [[nodiscard]] bool can_reconstruct(const Scan& scan) const;

  [[nodiscard]] Layout lay_out(const Scan& scan, const VolumeRequest& request,
                               const Context& context) const override;
  [[nodiscard]] VolumeMask field_of_view(const Scan& scan, const VolumeGrid& grid) const override;
  [[nodiscard]] std::unique_ptr<Task> plan(const Scan& scan, const VolumeGrid& grid, Range slices,
                                           const Context& context) const override;
};

}  // namespace recon
