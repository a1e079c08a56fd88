#pragma once

#include "recon/pipeline/method.hpp"

namespace recon {

/// This method runs SIRT, OS-SART, CGLS or total variation, on any path of the source.
class Iterative final : public Method {
 public:
  using Method::Method;

  [[nodiscard]] Layout lay_out(const Scan& scan, const VolumeRequest& request,
                               const Context& context) const override;
  [[nodiscard]] VolumeMask field_of_view(const Scan& scan, const VolumeGrid& grid) const override;
  [[nodiscard]] std::array<Range, 3> support(const Scan& scan, const VolumeGrid& volume,
                                             const VolumeGrid& part) const override;

  /// Reads a few views, to find how far the sample reaches. Every slice is made, whatever `slices` holds.
  [[nodiscard]] std::unique_ptr<Task> plan(const Scan& scan, const VolumeGrid& grid, Range slices,
                                           const Context& context) const override;
  /// Takes the sample to lie within the volume.
  [[nodiscard]] PlanSummary estimate(const Scan& scan, const VolumeGrid& grid,
                                     const Context& context) const override;
};

/// Gives FDK or an iterative method, as the options say.
std::shared_ptr<const Method> method_for(const MethodOptions& options);

}  // namespace recon
