#pragma once

#include "recon/pipeline/method.hpp"

namespace recon {

/// This is a small, smooth reconstruction for measuring. Voxels that were not seen hold NaN.
class TrialVolume {
 public:
  TrialVolume(const Scan& scan, const VolumeGrid& grid, const Context& context);

  /// Returns the memory that one takes, and that making it needs.
  static Index bytes(const Scan& scan, Index voxels);

  [[nodiscard]] const VolumeGrid& grid() const { return grid_; }
  [[nodiscard]] float operator[](Index voxel) const {
    return voxel >= 0 && voxel < grid_.voxels() ? values_[voxel] : NAN;
  }
  /// It is counted for each voxel along x, y and z, and is NaN next to an unseen voxel.
  [[nodiscard]] Vec3 gradient(Index voxel) const;

 private:
  VolumeGrid grid_;
  std::vector<float> values_;
};

}  // namespace recon
