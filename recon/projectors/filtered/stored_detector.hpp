#pragma once

#include <vector>

#include "recon/geometry/orientation.hpp"
#include "recon/geometry/volume_grid.hpp"
#include "recon/projectors/filtered/camera.hpp"
#include "recon/projectors/filtered/store_math.hpp"
#include "recon/projectors/filtered/voxel_math.hpp"

namespace recon {

/// This is the virtual detector on which the filtered views are stored, and from which they are
/// back-projected. It is the one that they were filtered for, unless the grid is turned. The fast kernels
/// need columns along the grid's z, so the views are then warped onto such a detector. Where the rays run
/// nearly along that z, there is none, and each slice is back-projected by itself.
class StoredDetector {
 public:
  /// The views are filtered for these cameras, which have `size` pixels. They hold no detail that needs
  /// columns closer than `column_stride`.
  StoredDetector(std::vector<Camera> cameras, ImageSize size, const VolumeGrid& grid, Falloff falloff,
                 double column_stride);

  [[nodiscard]] ImageSize size() const { return {frame_.columns, frame_.rows}; }
  [[nodiscard]] const BackprojectionFrame& frame() const { return frame_; }
  [[nodiscard]] const std::vector<ViewMatrix>& matrices() const { return matrices_; }
  [[nodiscard]] const std::vector<SliceStep>& slice_steps() const { return slice_steps_; }
  /// There is one for each view, or none at all.
  [[nodiscard]] const std::vector<Warp>& warps() const { return warps_; }

  /// Returns the rows that any view needs for these slices. The range is never empty.
  [[nodiscard]] Range rows_for_slices(Range slices) const;
  /// Returns the rows of the given cameras that any view needs for these rows. The range is never empty.
  [[nodiscard]] Range unwarped_rows_for(Range rows) const;

 private:
  /// Turns the cameras to the grid, if they can be, and returns their new size.
  ImageSize warp_to_grid(std::vector<Camera>& cameras, double column_stride);

  VolumeGrid grid_;
  ImageSize unwarped_;
  BackprojectionFrame frame_;
  std::vector<ViewMatrix> matrices_;
  std::vector<SliceStep> slice_steps_;
  std::vector<Warp> warps_;
};

}  // namespace recon
