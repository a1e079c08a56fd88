#pragma once

// A model is a scout's volume that can be projected into single views, by any number of threads.

#include "recon/artefacts/voxels.hpp"
#include "recon/geometry/geometry.hpp"
#include "recon/projections/measurement_cache.hpp"
#include "recon/projections/raster.hpp"

namespace recon {

/// This is the least part of a volume that holds all but zeros. Only that much is projected.
struct OccupiedPart {
  std::array<Range, 3> voxels;

  static OccupiedPart of(const VoxelSpace& space, const Voxels& values);

  [[nodiscard]] VolumeGrid grid_in(const VolumeGrid& whole) const;
  /// Fills one plane of the part's PaddedLayout, with its border.
  void copy_plane(const VolumeGrid& whole, const Voxels& values, Index plane, std::span<float> out) const;
};

class Model {
 public:
  /// Says whether any of these columns and rows is wanted. Those that are not may come out as 0.
  using Wanted = std::function<bool(Range columns, Range rows)>;

  /// Each model has so many of a measurement's numbers.
  static constexpr Index kNumbers = 6;

  Model(const VoxelSpace& space, const Voxels& values);
  /// This is the model that was saved in the measurement as number `index`, from the same grid.
  Model(const VolumeGrid& grid, std::shared_ptr<const Measurement> measurement, Index index);

  /// Appends a model to a measurement that holds only models, so that other ranks can have it.
  static void save(const VoxelSpace& space, const Voxels& values, Measurement& measurement);

  /// Gives some rows of a view's line integrals. No value depends on which rows are asked for with it.
  [[nodiscard]] Raster project(const Geometry& geometry, Index view, Range rows,
                               const Wanted& wanted = {}) const;

  [[nodiscard]] const VolumeGrid& grid() const { return grid_; }
  /// Interpolates at a place that is given in the indices of grid(). Round that, the model is 0.
  [[nodiscard]] float at(Vec3 place) const;

 private:
  [[nodiscard]] std::vector<float> project_flat(const Geometry& one_view, Range rows,
                                                const Wanted& wanted) const;

  VolumeGrid grid_;  // This is the occupied part of the scout's.
  std::shared_ptr<const std::vector<float>> padded_;
};

}  // namespace recon
