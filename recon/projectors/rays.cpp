#include "recon/projectors/rays.hpp"

namespace recon {
namespace {

/// Returns the perpendicular from the source to the detector's plane.
Vec3 perpendicular(const View& view) {
  const Vec3 normal = unit(cross(view.column_step, view.row_step));
  return dot(view.center - view.source, normal) * normal;
}

RayView ray_view(const View& view, const VolumeGrid& grid) {
  const auto in_voxels = [&](Vec3 v, bool is_point) {
    Triple result{};
    for (int n = 0; n < 3; ++n)
      result[n] =
          static_cast<float>(dot(v, grid.axes[n]) / grid.voxel_mm[n] + (is_point ? grid.middle(n) + 1 : 0));
    return result;
  };
  const Vec3 depth = perpendicular(view);
  const Vec3 source = view.source - grid.center_mm;
  const Vec3 ray = view.center - view.source;
  const double near = -dot(source, depth) / dot(depth, depth);
  const double per_mm = 1 / norm(depth);
  return {{in_voxels(source + near * ray, true), in_voxels(near * view.column_step, false),
           in_voxels(near * view.row_step, false)},
          {in_voxels(per_mm * ray, false), in_voxels(per_mm * view.column_step, false),
           in_voxels(per_mm * view.row_step, false)},
          in_voxels(source, true)};
}

PixelMatrix pixel_matrix(const Geometry& geometry, const View& view, const VolumeGrid& grid) {
  const Vec3 corner = geometry.pixel(view, -1, -1) - view.source;
  const Vec3 across = static_cast<double>(geometry.size.columns + 1) * view.column_step;
  const Vec3 down = static_cast<double>(geometry.size.rows + 1) * view.row_step;
  const double voxel = grid.voxel_mm[0] * grid.voxel_mm[1] * grid.voxel_mm[2];
  const double scale =
      std::sqrt(norm(cross(view.column_step, view.row_step)) / voxel) / dot(cross(across, down), corner);
  const auto row = [&](Vec3 normal) {
    const auto part = [&](Vec3 v) { return static_cast<float>(scale * dot(normal, v)); };
    return std::array{part(grid.step(0)), part(grid.step(1)), part(grid.step(2)),
                      part(grid.center_mm - view.source)};
  };
  return {row(cross(down, corner)), row(cross(corner, across)), row(cross(across, down))};
}

}  // namespace

ProjectorGeometry::ProjectorGeometry(const Geometry& geometry, const VolumeGrid& grid)
    : volume(PaddedLayout::of(grid)), views(PaddedLayout::of(geometry)) {
  for (const View& view : geometry.views) {
    rays.push_back(ray_view(view, grid));
    matrices.push_back(pixel_matrix(geometry, view, grid));
    upright = upright && norm(cross(unit(view.row_step), grid.axes[2])) < 1e-8;
  }
  const VoxelTile all(volume, {}, {volume.lines, volume.planes, volume.length});
  near_source = std::ranges::any_of(
      matrices, [&](const PixelMatrix& m) { return -all.most(m, 0, 0, -1) < 2 * m.least_w(); });
  for (RayView& view : rays) {
    for (int axis = 0; upright && axis < 2; ++axis)
      view.point.per_row[axis] = view.direction.per_row[axis] = 0;
  }
}

std::vector<RowCosines> row_cosines(const Geometry& geometry, const View& view) {
  const auto depth = static_cast<float>(norm(perpendicular(view)));
  std::vector<RowCosines> rows(geometry.size.rows);
  for (Index row = 0; row < geometry.size.rows; ++row) {
    const Vec3 first = geometry.pixel(view, 0, static_cast<double>(row)) - view.source;
    rows[row] = {depth,
                 {static_cast<float>(dot(first, first)), static_cast<float>(2 * dot(first, view.column_step)),
                  static_cast<float>(dot(view.column_step, view.column_step))}};
  }
  return rows;
}

void ray_cosines(const Geometry& geometry, const View& view, std::span<float> out) {
  const auto columns = static_cast<int>(geometry.size.columns);
  for (float* line = out.data(); const RowCosines row : row_cosines(geometry, view)) {
    for (int column = 0; column < columns; ++column) line[column] = row.at(column);
    line += columns;
  }
}

}  // namespace recon
