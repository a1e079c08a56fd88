#pragma once

#include "recon/pipeline/method.hpp"

namespace recon {

/// This is one of several scans of a tall sample.
struct StackedScan {
  Scan scan;
  Vec3 shift;  ///< It is added to the place that the scan's geometry gives.
  double gain = 1;
};

/// Reconstructs stacked scans one after another, and blends them where they overlap. A scan counts the more
/// in a voxel, the further that lies from the ends of its field of view.
class Stack final : public Method {
 public:
  /// The scans are listed from the lowest. The one that the method is given takes the place of number `own`.
  Stack(std::shared_ptr<const Method> each, std::vector<StackedScan> scans, Index own)
      : Method(each->options()), each_(std::move(each)), scans_(std::move(scans)), own_(own) {}

  [[nodiscard]] Layout lay_out(const Scan& scan, const VolumeRequest& request,
                               const Context& context) const override;
  [[nodiscard]] VolumeMask field_of_view(const Scan& scan, const VolumeGrid& grid) const override;
  [[nodiscard]] std::unique_ptr<Task> plan(const Scan& scan, const VolumeGrid& grid, Range slices,
                                           const Context& context) const override;

 private:
  /// Gives a scan in its place, with its values as attenuation.
  [[nodiscard]] Scan placed(Index number, const Scan& own) const;

  std::shared_ptr<const Method> each_;
  std::vector<StackedScan> scans_;
  Index own_;
};

}  // namespace recon
