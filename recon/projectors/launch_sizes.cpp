#include "recon/projectors/launch_sizes.hpp"

namespace recon {
namespace {

/// The planes are cut only as far as `views` of them need, and the views only if the thinnest slab does.
std::vector<ProjectorJob> cut_into_launches(const ProjectorJob& job, Index views, Index most_updates) {
  const Index plane = job.volume.plane_floats();
  Index planes = most_updates / (views * plane);
  if (planes < job.planes.size()) planes = std::max<Index>(planes / kSlabGranule, 1) * kSlabGranule;
  views = std::clamp<Index>(most_updates / (std::min(planes, job.planes.size()) * plane), 1, views);
  std::vector<ProjectorJob> parts;
  for (Index view = job.batch.begin; view < job.batch.end; view += views) {
    for (Index first = job.planes.begin; first < job.planes.end; first += planes) {
      ProjectorJob& part = parts.emplace_back(job);
      part.planes = job.planes.piece(first, planes);
      part.voxels += (first - job.planes.begin) * plane;
      part.batch = job.batch.piece(view, views);
      part.pixels += (view - job.batch.begin) * job.views.plane_floats();
    }
  }
  return parts;
}

}  // namespace

std::vector<ProjectorJob> forward_launches(const ProjectorJob& job, Index most_updates) {
  // The views are few enough that the blocks which run together share their voxels in the L2 cache.
  constexpr Index kMostViews = 64;
  const Index views = most_updates / (job.planes.size() * job.volume.plane_floats());
  return cut_into_launches(job, std::clamp<Index>(views, 2, kMostViews), most_updates);
}

std::vector<ProjectorJob> back_launches(const ProjectorJob& job, Index most_updates) {
  std::vector<ProjectorJob> parts = cut_into_launches(job, job.batch.size(), most_updates);
  for (ProjectorJob& part : parts) part.adds = job.adds || part.batch.begin > job.batch.begin;
  return parts;
}

}  // namespace recon
