#pragma once

#include <vector>

#include "recon/geometry/orbit.hpp"
#include "recon/projectors/filtered/camera.hpp"
#include "recon/projectors/filtered/row_math.hpp"
#include "recon/projectors/filtered/voxel_span.hpp"

namespace recon {

struct UprightOptions {
  std::array<Vec3, 3>
      axes;  ///< The columns run along the last, and the voxels' level edges along the others.
  /// The detector then reaches equally far on both sides of the axis, which a half-fan scan needs: the filter
  /// spreads a view beyond its short side.
  bool mirror_about_axis = false;
  Index margin = 0;    ///< It has this many more columns on each side.
  VoxelSpan span{};    ///< The views are averaged over this.
  double lean = 0;     ///< In laminography, the beam leans by this angle, which spreads the rows.
  bool alike = false;  ///< All views then have their pixels at the same angles from the axis.
};

/// This gives each view a flat, virtual detector that faces the axis and whose columns run along it. The
/// filters need that, and it gives every geometry the fast back-projection. It has the real detector's pitch,
/// and covers it with a border of one pixel, so that interpolation holds out to the pixels' outer edges.
/// Only for thick slices do its rows lie further apart.
class UprightDetector {
 public:
  UprightDetector(const Geometry& geometry, const Orbit& orbit, const UprightOptions& options);

  [[nodiscard]] ImageSize size() const { return size_; }
  [[nodiscard]] const std::vector<UprightView>& views() const { return views_; }
  [[nodiscard]] const std::vector<Camera>& cameras() const { return cameras_; }
  /// Returns the distance between columns where the rays pass the axis.
  [[nodiscard]] double pitch_at_axis_mm(Index view) const {
    return cameras_[view].radius_mm / cameras_[view].focal.u;
  }

  /// Returns the real rows that any view needs for these upright rows. The range is never empty.
  [[nodiscard]] Range real_rows_for(Range rows) const;

 private:
  Index real_rows_;
  ImageSize size_;
  std::vector<UprightView> views_;
  std::vector<Camera> cameras_;
};

}  // namespace recon
