#pragma once

// This projects a scout's volume into all views at once, with the projector of the iterative methods. That
// gives the same bits on every device.

#include "recon/artefacts/voxels.hpp"
#include "recon/core/context.hpp"
#include "recon/geometry/geometry.hpp"
#include "recon/projections/raster.hpp"

namespace recon {

/// Gives the most memory that this takes on the host, or on a GPU.
Index scout_projection_bytes(const VolumeGrid& grid, const Geometry& geometry);

/// Calls `visit` with each view's line integrals, from several threads at once. The worker must have that
/// memory.
void project_views(const VoxelSpace& space, const Voxels& values, const Geometry& geometry, Worker worker,
                   const std::stop_token& stop, const std::function<void(Index, Raster)>& visit);

}  // namespace recon
