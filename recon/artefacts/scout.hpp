#pragma once

// A scout is a small copy of a corrected scan, with a grid of its own. Artefacts are estimated by editing its
// views and reconstructing it, on the job's GPU where that is quicker. Its size follows from the scan alone,
// so no result depends on the device or the memory limit.

#include "recon/artefacts/voxels.hpp"
#include "recon/calibration/reduced_scan.hpp"
#include "recon/projections/blocks.hpp"
#include "recon/projectors/filtered/ramp.hpp"

namespace recon {

/// This is all that is known of a scout before any pixel is read.
struct ScoutShape {
  std::vector<Index> views;
  ImageSize block;  ///< Each of its pixels stands for a block of this size.
  Geometry geometry;
  Orbit orbit;
  VolumeGrid grid;  ///< It holds the field of view, and all slices above and below that rays pass through.

  /// Gives nothing if FDK cannot reconstruct the scan.
  static std::optional<ScoutShape> of(const Scan& scan, ReductionLimits limits);
  /// This throws InputError instead.
  static ScoutShape required(const Scan& scan, ReductionLimits limits);

  [[nodiscard]] Index view_bytes() const {
    return geometry.view_count() * geometry.size.pixels() * kFloatBytes;
  }
  [[nodiscard]] Index volume_bytes() const;
};

/// Gives the geometry of all of a scan's views, with blocks in the place of its pixels.
Geometry binned_geometry(const Scan& scan, ImageSize block);

/// Gives the memory that a correction needs to read and use a scout, with what the earlier ones hold.
Index measuring_bytes(const Scan& scan, const Correction& correction, ReductionLimits limits);
/// Adds what a correction needs to make so many models from a scout, and to keep them.
void outline_model(const Scan& scan, ReductionLimits limits, Index models, ScanOutline& outline);

/// This is why a correction is left out if the scan has no scout.
inline constexpr const char* kNoScout = "it needs a path that suits FDK";

class Scout : public VoxelSpace {
 public:
  /// An edit changes a copy of one view's line integrals. Several threads call it at once.
  using Edit = std::function<void(Index view, Raster& image)>;

  /// The scan must be corrected, and must have a shape within these limits.
  Scout(const Scan& scan, ReductionLimits limits, const Context& context);

  [[nodiscard]] const ScoutShape& shape() const { return shape_; }
  [[nodiscard]] const Geometry& geometry() const { return shape_.geometry; }
  [[nodiscard]] const Acquisition& acquisition() const { return acquisition_; }
  [[nodiscard]] Raster view(Index view) const;
  /// This is 1 in the field of view, and else 0.
  [[nodiscard]] const Voxels& seen() const { return seen_; }
  /// This is the same without the two outermost voxels.
  [[nodiscard]] const Voxels& well_seen() const { return well_seen_; }

  /// Above and below the field of view, each voxel continues the last that was seen. Beside it, all are 0.
  [[nodiscard]] Voxels reconstruct(Filter filter, const Edit& edit = {}) const;
  /// Does the same with other places for the views.
  [[nodiscard]] Voxels reconstruct(Filter filter, const Geometry& moved) const;
  /// Gives a volume with little noise, in which materials can be told apart.
  [[nodiscard]] Voxels smooth(const Edit& edit = {}) const {
    return blurred(reconstruct(Filter::hann, edit));
  }

  /// Calls `visit` with a volume's line integrals in each view of the scout, or of a copy whose views have
  /// moved. Several threads call it at once.
  void project(const Voxels& values, const Geometry& geometry,
               const std::function<void(Index, Raster)>& visit) const;
  [[nodiscard]] std::vector<Raster> project(const Voxels& values) const;

  void for_each_view(const std::function<void(Index)>& task) const;

 private:
  Scout(const Scan& scan, ScoutShape shape, const Context& context);

  [[nodiscard]] Voxels reconstruct(Filter filter, Acquisition scan) const;
  /// Gives the context with the quickest GPU as its one worker, or with the CPU if no GPU has ample memory.
  [[nodiscard]] Context on_quickest_device() const;

  ScoutShape shape_;
  Context context_;
  Acquisition acquisition_;
  Voxels seen_;
  Voxels well_seen_;
  std::vector<Range> sound_slices_;  // In these, each column of voxels is well seen.
};

}  // namespace recon
