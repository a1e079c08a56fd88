#include "recon/artefacts/scout_projection.hpp"

#include "recon/artefacts/model.hpp"
#include "recon/projectors/projector.hpp"

namespace recon {
namespace {

/// Gives the projector's copy of a part of a volume.
float* upload_part(Projector& projector, const VoxelSpace& space, const Voxels& values,
                   const OccupiedPart& part) {
  const PaddedLayout& layout = projector.geometry().volume;
  const Index plane = layout.plane_floats();
  float* voxels = projector.allocate(layout.floats(), Use::projected);
  const Index at_once = std::ssize(projector.exchange()) / plane;
  for (Index first = 0; first < layout.planes; first += at_once) {
    const Index count = std::min(at_once, layout.planes - first);
    const std::span<float> planes = projector.exchange().first(count * plane);
    space.threads().for_each(count, [&](Index n) {
      part.copy_plane(space.grid(), values, first + n, planes.subspan(n * plane, plane));
    });
    projector.upload(voxels + (first + 1) * plane, planes);
  }
  return voxels;
}

/// Turns a view as the projector leaves it into line integrals.
Raster integrals_of(const float* plane, const Geometry& geometry, Index view) {
  const PaddedLayout layout = PaddedLayout::of(geometry);
  Raster image{geometry.size, std::vector<float>(geometry.size.pixels())};
  ray_cosines(geometry, geometry.views[view], image.values);
  for (Index row = 0; row < layout.length; ++row) {
    float* line = &image.values[row * layout.lines];
    for (Index column = 0; column < layout.lines; ++column)
      line[column] = plane[layout.start(column, -1) + row] / line[column];
  }
  return image;
}

}  // namespace

Index scout_projection_bytes(const VolumeGrid& grid, const Geometry& geometry) {
  // The buffer for copies takes an eighth, and the tables little.
  return (PaddedLayout::of(grid).bytes() + PaddedLayout::of(geometry).bytes()) * 9 / 8 + 6 * kMiB;
}

void project_views(const VoxelSpace& space, const Voxels& values, const Geometry& geometry, Worker worker,
                   const std::stop_token& stop, const std::function<void(Index, Raster)>& visit) {
  if (geometry.is_curved()) {
    const Model model(space, values);
    space.threads().for_each(geometry.view_count(), [&](Index view) {
      throw_if_stopped(stop);
      visit(view, model.project(geometry, view, {0, geometry.size.rows}));
    });
    return;
  }
  const OccupiedPart part = OccupiedPart::of(space, values);
  const ProjectorGeometry projection(geometry, part.grid_in(space.grid()));
  // The caller has set this memory aside.
  worker.host = {INT64_MAX};
  Context context;
  context.workers = {std::move(worker)};
  context.stop = stop;
  ProjectorShape shape = shape_projector(projection, {}, 0, context);
  shape.exchange_floats = std::max(shape.exchange_floats, projection.volume.plane_floats());
  Projector projector(projection, std::move(shape), context);

  float* pixels = projector.allocate(projection.views.floats(), Use::projected);
  projector.forward(upload_part(projector, space, values, part), {0, geometry.view_count()}, pixels);
  const Index plane = projection.views.plane_floats();
  const Index at_once =
      projector.is_on_device() ? std::ssize(projector.exchange()) / plane : geometry.view_count();
  for (Index first = 0; first < geometry.view_count(); first += at_once) {
    const Index count = std::min(at_once, geometry.view_count() - first);
    const float* planes = pixels + (first + 1) * plane;
    if (projector.is_on_device()) {
      projector.download(planes, projector.exchange().first(count * plane));
      planes = projector.exchange().data();
    }
    space.threads().for_each(count, [&](Index n) {
      throw_if_stopped(stop);
      visit(first + n, integrals_of(planes + n * plane, geometry, first + n));
    });
  }
}

}  // namespace recon
