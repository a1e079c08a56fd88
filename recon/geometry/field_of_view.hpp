#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "recon/geometry/orbit.hpp"
#include "recon/geometry/volume_grid.hpp"

namespace recon {

/// A half-space holds the points with dot(normal, point) + offset >= 0.
struct HalfSpace {
  Vec3 normal;
  double offset = 0;

  [[nodiscard]] double depth(Vec3 point) const { return dot(normal, point) + offset; }
};

/// These are a detector's edges, in the order of the corners that they start from.
enum class Edge : std::uint8_t { top, right, bottom, left };

/// Beyond an open edge of the detector, other views take over. There is one for each view, or none at all.
using OpenEdges = std::vector<Edge>;

inline bool opens(const OpenEdges& edges, Edge edge) { return std::ranges::find(edges, edge) != edges.end(); }

/// Returns the four sides of the pyramid that a view sees, indexed by Edge.
std::array<HalfSpace, 4> view_pyramid(const Geometry& geometry, const View& view);

/// The field of view is the convex solid that every view sees, out to the pixels' outer edges.
class FieldOfView {
 public:
  struct Cylinder {
    Vec3 center;
    double radius_mm = 0;
    double height_mm = 0;
  };

  FieldOfView(const Geometry& geometry, const OpenEdges& open_edges);
  /// This is an endless column about the axis, as a helix sees it.
  FieldOfView(const Orbit& orbit, double radius_mm);
  FieldOfView(const Orbit& orbit, const Cylinder& cylinder);

  /// Returns the height and the radius half-way up, or nothing if no point of the axis is always seen.
  [[nodiscard]] std::optional<Cylinder> extent(const Orbit& orbit) const;

  [[nodiscard]] const std::vector<HalfSpace>& sides() const { return sides_; }

 private:
  std::vector<HalfSpace> sides_;
};

/// The mask says which voxels of a grid are kept. Each slice takes time in proportion to views plus lines.
class VolumeMask {
 public:
  /// Keeps every voxel.
  explicit VolumeMask(const VolumeGrid& grid) : size_(grid.size) {}
  VolumeMask(const VolumeGrid& grid, const FieldOfView& field);

  /// Fills `runs` with one run for each y of each slice.
  void fill(Range slices, std::span<VoxelRun> runs) const;
  [[nodiscard]] bool keeps_any_voxel() const;

 private:
  /// A limit keeps i or -i at or below constant + per_j * j + per_k * k.
  struct Limit {
    double constant;
    double per_j;
    double per_k;
  };
  [[nodiscard]] std::vector<double> tightest(const std::vector<Limit>& limits, Index k) const;

  std::array<Index, 3> size_;
  std::vector<Limit> upper_;  // Both lists are sorted by falling per_j.
  std::vector<Limit> lower_;
};

}  // namespace recon
